#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "hal/link/contacts.hpp"

// When a scenario's faults happen.
namespace swathe::sim {

/// The times at which something happens once.
class Moments {
 public:
  Moments() = default;
  explicit Moments(std::vector<double> times_s);

  /// True once for each time that has come.
  bool take_due(std::chrono::nanoseconds now);
  bool empty() const { return times_s_.empty(); }
  const std::vector<double>& times_s() const { return times_s_; }
  /// 0 if there is none.
  double last_s() const { return empty() ? 0 : times_s_.front(); }
  bool operator==(const Moments&) const = default;

 private:
  std::vector<double> times_s_;  ///< The latest first.
};

/// The stretches of time for which something lasts.
struct Spans {
  std::vector<hal::Interval> intervals = {};

  bool contain(std::chrono::nanoseconds time) const;
  Moments starts() const;
  Moments ends() const;
  bool empty() const { return intervals.empty(); }
  bool operator==(const Spans& other) const {
    return starts() == other.starts() && ends() == other.ends();
  }
};

/// Declares a key that takes one time, or a list of them.
void read_times(config::Settings& settings, const std::string& key, Moments& moments);
/// Declares a key that takes FROM/TO, or a list of them.
void read_times(config::Settings& settings, const std::string& key, Spans& spans);

/// A scenario's time, which stands at 0 until it is started. Any thread may read it.
class ScenarioClock {
 public:
  /// Only the first call counts.
  void start();
  std::chrono::nanoseconds now() const;
  /// At a moment of the monotonic clock.
  std::chrono::nanoseconds at(std::chrono::nanoseconds moment) const;

 private:
  static constexpr std::chrono::nanoseconds kNotYet = std::chrono::nanoseconds::max();

  std::atomic<std::chrono::nanoseconds> start_ = kNotYet;
};

inline double seconds_in(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace swathe::sim
