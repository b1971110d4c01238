#pragma once

#include <chrono>
#include <optional>

#include "hal/pose/mavlink.hpp"

namespace swathe::hal {

/// The date, from an autopilot's SYSTEM_TIME messages.
class AutopilotDate {
 public:
  void note(const mavlink::Message& message, std::chrono::nanoseconds now);

  /// The time since 1970 at which our clock read 0, once two messages in a row agree on it.
  std::optional<std::chrono::nanoseconds> date_of_zero() const { return zero_; }

 private:
  std::chrono::nanoseconds last_date_{};
  std::chrono::nanoseconds last_zero_{};
  std::optional<std::chrono::nanoseconds> zero_;
};

}  // namespace swathe::hal
