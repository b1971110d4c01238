#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// The channels of the detectors and the indices. docs/architecture.md has their shapes.
namespace swathe::pipeline::channels {

inline constexpr std::string_view kBackgroundMean = "background_mean";
inline constexpr std::string_view kNeighborAnomaly = "neighbor_anomaly";
inline constexpr std::string_view kTargetFilters = "target_filters";
inline constexpr std::string_view kTargetDistances = "target_distances";
inline constexpr std::string_view kBestTargets = "best_targets";
inline constexpr std::string_view kTargetMatches = "target_matches";

inline std::string index_values(std::size_t index) {
  return "index_" + std::to_string(index);
}

}  // namespace swathe::pipeline::channels
