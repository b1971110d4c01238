#pragma once

#include <chrono>

namespace swathe::hal {

/// Time that never jumps. Any thread may use a clock.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual std::chrono::nanoseconds now() const = 0;
  /// Returns at once if `time` has passed.
  virtual void sleep_until(std::chrono::nanoseconds time) = 0;
};

/// The system's monotonic clock, which all processes of a machine share.
Clock& monotonic_clock();

}  // namespace swathe::hal
