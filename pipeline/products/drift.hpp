#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "pipeline/runtime/flight_event.hpp"
#include "pipeline/runtime/request.hpp"

namespace swathe::pipeline {

/// The share of a tile's pixels that are far from all that training saw, where it was 1%. Nothing
/// if it was not measured, or no pixel has data.
std::optional<double> drift_share(const TileOutputs& outputs);

/// Raises the alarm at a share, and ends it below half of that.
class DriftMonitor {
 public:
  explicit DriftMonitor(double alarm_share) : alarm_share_(alarm_share) {}

  /// A tile that is older than one already seen says nothing about the present, and is passed over.
  std::optional<FlightEvent> see(std::uint64_t first_line, std::size_t tier, double share);

 private:
  double alarm_share_;
  std::uint64_t newest_line_ = 0;
  bool drifting_ = false;
};

}  // namespace swathe::pipeline
