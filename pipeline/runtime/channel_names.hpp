#pragma once

#include <cstddef>
#include <string_view>

/// The channels of the stages that Swathe comes with. docs/architecture.md has their shapes.
namespace swathe::pipeline::channels {

inline constexpr std::string_view kMask = "mask";
inline constexpr std::string_view kBandFaults = "band_faults";
inline constexpr std::string_view kComponents = "components";
inline constexpr std::string_view kFeatures = "features";
inline constexpr std::string_view kPixelPools = "pixel_pools";
inline constexpr std::string_view kUnembedded = "unembedded";
inline constexpr std::string_view kNeighbors = "neighbors";
inline constexpr std::string_view kDistances = "distances";
inline constexpr std::string_view kLinks = "links";
inline constexpr std::string_view kScores = "scores";
inline constexpr std::string_view kLabels = "labels";
inline constexpr std::string_view kConfidence = "confidence";
inline constexpr std::string_view kSegments = "segments";
inline constexpr std::string_view kDrift = "drift";
inline constexpr std::string_view kAnomaly = "anomaly";
inline constexpr std::string_view kBackground = "background";
inline constexpr std::string_view kPreview = "preview";
inline constexpr std::string_view kRegions = "regions";
inline constexpr std::string_view kRegionSpectra = "region_spectra";

// Constants.
inline constexpr std::string_view kConditioning = "conditioning";  ///< kernels::Conditioning.
inline constexpr std::string_view kAnchors = "anchors";            ///< MatrixView<const float>.
inline constexpr std::string_view kDriftLimit = "drift_limit";     ///< float: far is beyond it.

/// The drift channel has a row for one line in this many.
inline constexpr std::size_t kDriftLineStep = 8;

}  // namespace swathe::pipeline::channels
