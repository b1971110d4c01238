#pragma once

#include <algorithm>
#include <chrono>
#include <string>

#include "hal/clock/clock.hpp"
#include "hal/sensor/line_sensor.hpp"

namespace swathe::hal {

/// It moves only when a test or a sleeper moves it.
struct SetClock final : Clock {
  std::chrono::nanoseconds now() const override { return time; }
  void sleep_until(std::chrono::nanoseconds then) override { time = std::max(time, then); }

  std::chrono::nanoseconds time = std::chrono::hours(1);
};

/// Such as "failed disconnected", with commas between several.
inline std::string states_of(const LineSensor& sensor) {
  std::string text;
  for (const Condition& condition : sensor.conditions()) {
    text.append(text.empty() ? "" : ", ").append(to_string(condition.state));
    text.append(" ").append(condition.reason);
  }
  return text;
}

}  // namespace swathe::hal
