#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::firmware {

/// A sensor that any thread can stop, start and watch. While it is stopped, an unpaced sensor
/// waits, and a paced one's lines go by as paused.
class GatedSensor final : public hal::LineSensor {
 public:
  /// Why capture is paused: a word for programs, and what it waits for. Both are literals.
  struct Hold {
    std::string_view reason = "command";
    std::string_view until = "the command start";
  };

  /// A stop or a start, and the first line after it.
  struct Switch {
    bool open = false;
    std::uint64_t line = 0;
    Hold hold = {};  ///< That begins or ends.
  };

  GatedSensor(hal::LineSensor& sensor, hal::Clock& clock) : sensor_(sensor), clock_(clock) {}

  const hal::SensorInfo& info() const override { return sensor_.info(); }
  void seek(std::uint64_t line) override { sensor_.seek(line); }
  void read_ahead(std::span<std::byte> room) override { sensor_.read_ahead(room); }
  std::optional<std::uint64_t> lines_at_end() const override { return sensor_.lines_at_end(); }
  std::vector<hal::Condition> conditions() const override { return sensor_.conditions(); }

  hal::ReadStatus read(std::span<std::byte> bytes, hal::LineInfo& line,
                       std::chrono::nanoseconds timeout) override {
    if (other_hold_) set_hold(other_hold_());
    if (!open_ && !info().paced) {
      clock_.sleep_until(clock_.now() + timeout);
      return hal::ReadStatus::timeout;
    }
    const hal::ReadStatus status = sensor_.read(bytes, line, timeout);
    if (status == hal::ReadStatus::line) {
      const std::lock_guard lock(mutex_);
      line.paused = line.paused || (!open_ && info().paced);
      line.valid = line.valid && !line.paused;
      lines_seen_ = line.sequence + 1;
    }
    return status;
  }

  void set_open(bool open) {
    const std::lock_guard lock(mutex_);
    is_stopped_ = !open;
    follow_holds();
  }
  /// Whether `set_open` has stopped it.
  bool is_stopped() const { return is_stopped_; }
  /// Lets `hold` pause capture too, which each read asks. Call it before the first.
  void follow(std::function<std::optional<Hold>()> hold) { other_hold_ = std::move(hold); }
  bool is_open() const { return open_; }
  std::uint64_t lines_seen() const { return lines_seen_; }

  /// Those since the last call.
  std::vector<Switch> take_switches() {
    const std::lock_guard lock(mutex_);
    return std::exchange(switches_, {});
  }

 private:
  void set_hold(std::optional<Hold> hold) {
    const std::lock_guard lock(mutex_);
    held_ = hold;
    follow_holds();
  }

  void follow_holds() {
    const bool open = !is_stopped_ && !held_;
    const Hold hold = is_stopped_ ? Hold{} : held_.value_or(last_hold_);
    if (open_.exchange(open) != open || hold.reason != last_hold_.reason)
      switches_.push_back({open, lines_seen_, hold});
    last_hold_ = hold;
  }

  hal::LineSensor& sensor_;
  hal::Clock& clock_;
  std::atomic<bool> open_ = true;
  std::atomic<std::uint64_t> lines_seen_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::function<std::optional<Hold>()> other_hold_;
  std::mutex mutex_;
  std::optional<Hold> held_;
  Hold last_hold_;
  std::vector<Switch> switches_;
};

}  // namespace swathe::firmware
