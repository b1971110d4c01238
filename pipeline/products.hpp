#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "pipeline/tile.hpp"

namespace swathe::pipeline {

/// What a flight makes besides the class map. Every model can make them all, and none changes it.
struct ProductOptions {
  bool confidence = false;
  bool drift = false;

  /// All on, for checking a model.
  static ProductOptions all() { return {true, true}; }
};

/// What the stages made of one tile, in host memory. A view is empty where nothing was made.
struct TileProducts {
  std::uint64_t first_line = 0;
  std::size_t tier = 0;
  kernels::MatrixView<const Label> classes = {};  ///< Lines by samples.
  /// Likewise, from 0 to 100: the percentage of held-out training pixels that were less familiar.
  kernels::MatrixView<const std::uint8_t> confidence = {};
  /// Lines by bands: 1 where a band had died or saturated, and was repaired or its pixels masked.
  kernels::MatrixView<const std::uint8_t> band_faults = {};
  /// The share of the pixels that are far from everything in training, where it was 1%.
  std::optional<double> drift = {};
};

}  // namespace swathe::pipeline
