#pragma once

#include <optional>

namespace swathe::pipeline {

/// The part of a mission's budget that is held in flight. What is absent is unlimited.
struct Limits {
  std::optional<double> latency_ms = {};
  std::optional<double> power_w = {};  ///< Averaged over any `power_window_s`.
  double power_window_s = 10;
  std::optional<double> temperature_c = {};
  std::optional<double> energy_j = {};    ///< For the whole flight.
  std::optional<double> duration_s = {};  ///< How long the joules must last, where that is known.

  bool operator==(const Limits&) const = default;
};

}  // namespace swathe::pipeline
