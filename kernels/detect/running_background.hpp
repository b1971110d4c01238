#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/detect/targets.hpp"

namespace swathe::kernels {

/// A background's moments (see background.hpp), and what detectors need of it.
struct RunningBackground {
  MatrixView<double> moments;
  std::span<float> mean;
  MatrixView<float> weights;  ///< They whiten it.
  TargetFilters targets = {};
};

std::size_t running_background_scratch_bytes(const Executor& exec, std::size_t pixels,
                                             std::size_t bands, std::size_t targets);

/// Primitive: fades the moments by `kept`, adds a sample of new pixels, and brings the rest of the
/// background up to date.
///
/// Pixels that resemble a target stay out. A wild pixel counts for no more than a few ordinary
/// ones, so garbage does little harm, while new terrain still enters within a few tiles. Leaving
/// wild pixels out altogether would make a road that runs along the flight an anomaly for ever.
void update_background(Executor& exec, double kept, MatrixView<const float> spectra,
                       std::span<const std::uint8_t> mask, const RunningBackground& background);

}  // namespace swathe::kernels
