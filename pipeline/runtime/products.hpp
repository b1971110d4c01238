#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// What a flight makes besides the class map. Every model can make them all, and none changes it.
struct ProductOptions {
  bool confidence = false;
  bool drift = false;
  bool alerts = false;
  bool preview = false;
  bool regions = false;

  double drift_alarm = 0.1;  ///< The drift share that raises the alarm.
  std::size_t alerts_per_minute = 60;
  double alert_threshold = 2;  ///< The least score, as a multiple of the background's mean score.
  std::size_t background_lines = 4096;  ///< Over this many, a pixel's weight falls to about 1 / e.
  std::size_t region_pixels = 256;

  /// All on, for checking a model.
  static ProductOptions all() { return {true, true, true, true, true}; }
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
