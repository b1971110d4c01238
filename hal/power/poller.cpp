#include "hal/power/poller.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace swathe::hal {

using std::chrono::nanoseconds;
using std::chrono::steady_clock;

class Poller::State {
 public:
  State(Gauge gauge, nanoseconds interval) : gauge_(std::move(gauge)), interval_(interval) {}

  void poll() {
    std::unique_lock lock(mutex_);
    // Waiting first gives a counter an interval to measure over.
    while (!changed_.wait_for(lock, interval_, [this] { return stopping_; })) {
      lock.unlock();
      const std::optional<double> value = gauge_.read();
      lock.lock();
      const steady_clock::time_point now = steady_clock::now();
      last_ = sample_at(now);
      if (value) {
        last_.value = value;
        fresh_until_ = now + kStaleIntervals * interval_;
      }
      last_time_ = now;
      ++readings_;
      changed_.notify_all();
    }
    stopped_ = true;
    changed_.notify_all();
  }

  /// Whether the thread is sure to end.
  bool stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    return changed_.wait_for(lock, kStaleIntervals * interval_, [this] { return stopped_; });
  }

  GaugeSample sample() {
    const std::lock_guard lock(mutex_);
    return sample_at(steady_clock::now());
  }

  bool answers() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kStaleIntervals * interval_, [this] { return readings_ > 0; });
    return last_.value.has_value();
  }

 private:
  /// A few failed or slow readings are bridged.
  static constexpr int kStaleIntervals = 10;

  GaugeSample sample_at(steady_clock::time_point now) const {
    if (!last_.value) return last_;
    const double held_s =
        std::chrono::duration<double>(std::min(now, fresh_until_) - last_time_).count();
    return {now < fresh_until_ ? last_.value : std::nullopt, last_.integral + *last_.value * held_s,
            last_.covered_s + held_s};
  }

  Gauge gauge_;
  nanoseconds interval_;
  std::mutex mutex_;
  std::condition_variable changed_;
  GaugeSample last_;
  steady_clock::time_point last_time_;
  steady_clock::time_point fresh_until_;
  std::uint64_t readings_ = 0;
  bool stopping_ = false;
  bool stopped_ = false;
};

Poller::Poller(Gauge gauge, nanoseconds interval)
    : state_(std::make_shared<State>(std::move(gauge), interval)),
      thread_([state = state_] { state->poll(); }) {}

Poller::~Poller() {
  if (state_->stop()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

GaugeSample Poller::sample() const {
  return state_->sample();
}

bool Poller::answers() const {
  return state_->answers();
}

}  // namespace swathe::hal
