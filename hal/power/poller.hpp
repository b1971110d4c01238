#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <thread>

#include "hal/power/gauge.hpp"

namespace swathe::hal {

/// What a gauge has read since polling began. Each value counts until the next, or until it is
/// stale, so two samples give the mean between them however rarely they are taken.
struct GaugeSample {
  std::optional<double> value = {};  ///< Nothing while the gauge fails or stalls.
  double integral = 0;               ///< Value times seconds: joules, for a power gauge.
  double covered_s = 0;              ///< For how long there was a value.
};

/// Reads a gauge on a thread of its own, so that one that stalls holds up nothing else.
class Poller {
 public:
  explicit Poller(Gauge gauge, std::chrono::nanoseconds interval = std::chrono::milliseconds(100));
  /// A thread that is stuck in a reading is left behind.
  ~Poller();
  Poller(const Poller&) = delete;
  Poller& operator=(const Poller&) = delete;

  /// Never waits for the gauge. Any thread may ask.
  GaugeSample sample() const;

  /// Waits for the first reading, but not for a stalled one, and tells whether there is a value.
  bool answers() const;

 private:
  class State;
  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace swathe::hal
