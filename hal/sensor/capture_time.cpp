#include "hal/sensor/capture_time.hpp"

#include <algorithm>

namespace swathe::hal {
namespace {

/// 200 parts in a million, which is twice what a poor crystal is off by.
constexpr int kStampsPerDrift = 5000;
constexpr std::chrono::milliseconds kLateFrame{5};
/// After a stall frames soon come on time again. If they stay late for so long, the clock is wrong.
constexpr std::chrono::seconds kLongestBacklog{1};
constexpr std::chrono::seconds kDistrust{3};

constexpr std::chrono::milliseconds kLeastStall{40};
constexpr std::chrono::milliseconds kLeastBacklog{100};

}  // namespace

std::chrono::nanoseconds CameraClock::time_of(std::chrono::nanoseconds stamp,
                                              std::chrono::nanoseconds arrival) {
  // The wall clock, by which Aravis notes arrivals, may have been set meanwhile.
  arrival = std::max(arrival, last_time_);
  const bool runs_on = last_stamp_ && stamp > *last_stamp_;
  offset_ = runs_on ? std::min(arrival - stamp, offset_ + (stamp - *last_stamp_) / kStampsPerDrift)
                    : arrival - stamp;
  last_stamp_ = stamp;
  watch_delay(arrival - stamp - offset_, arrival);
  last_time_ = arrival < distrusted_until_ ? arrival : std::max(stamp + offset_, last_time_);
  return last_time_;
}

void CameraClock::watch_delay(std::chrono::nanoseconds delay, std::chrono::nanoseconds arrival) {
  if (delay < kLateFrame) {
    late_since_.reset();
    return;
  }
  least_delay_ = late_since_ ? std::min(least_delay_, delay) : delay;
  late_since_ = late_since_.value_or(arrival);
  if (arrival - *late_since_ < kLongestBacklog) return;
  offset_ += least_delay_;
  late_since_.reset();
  distrusted_until_ = arrival + kDistrust;
}

void StreamClock::note_look(std::chrono::nanoseconds now, bool found_frame) {
  const std::chrono::nanoseconds pause = now - last_look_;
  if (line_rate_hz_ > 0 && pause > kLeastStall) {
    stall_start_ = now - pause;
    // A limit, because the sender's true rate may be lower than the stated one.
    backlog_until_ = now + pause + kLeastBacklog;
  } else if (!found_frame || backlog_until_ < now) {
    backlog_until_.reset();
  }
  last_look_ = now;
}

std::chrono::nanoseconds StreamClock::time_of(std::uint64_t number, std::chrono::nanoseconds age) {
  std::chrono::nanoseconds time = last_look_ - age;
  if (backlog_until_ && last_number_ && number >= *last_number_) {
    const std::chrono::duration<double> step(double(number - *last_number_) / line_rate_hz_);
    if (step < time - last_time_) {
      time = std::max(last_time_ + std::chrono::round<std::chrono::nanoseconds>(step),
                      stall_start_ - age);
    }
  } else if (backlog_until_ && !last_number_) {
    // A sender that was already running has been piling frames up since the stream was opened.
    const std::chrono::duration<double> running(double(number) / line_rate_hz_);
    if (running > last_look_ - stall_start_) time = stall_start_ - age;
  }
  last_number_ = number;
  return last_time_ = time;
}

}  // namespace swathe::hal
