#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "pipeline/runtime/product_options.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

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

  /// Lines by samples: RX scores, which mean nothing where the class is no data.
  kernels::MatrixView<const float> anomaly = {};
  /// The running background's moments, with this tile in them.
  kernels::MatrixView<const double> background = {};

  /// Lines by samples. Label i + 1 stands for row i of preview_codebook.
  kernels::MatrixView<const Label> preview = {};
  /// Likewise, for row i of `region_spectra`, which has as many rows in every tile of a flight.
  kernels::MatrixView<const Label> regions = {};
  kernels::MatrixView<const float> region_spectra = {};
};

}  // namespace swathe::pipeline
