#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/spectral/projection.hpp"

/// An anomaly score for backgrounds of several materials: how far a pixel lies from the nearest
/// few of some reference pixels, in whitened principal components.
namespace swathe::kernels {

/// More would be mostly noise.
inline constexpr std::size_t kMostAnomalyComponents = 16;

std::size_t principal_whitening_scratch_bytes(std::size_t bands);

/// Primitive: from a background's moments, the weights that scale each band to unit variance and
/// whiten the leading principal components. There are as many of those as `weights` has columns.
void whiten_principal_components(Executor& exec, MatrixView<const double> moments,
                                 MatrixView<float> weights);

/// Primitive, without scratch: fills `references` with rows from all over `components`. It passes
/// over masked pixels, and if it can over those whose RX score exceeds `most_rx_score`.
void pick_references(Executor& exec, MatrixView<const float> components,
                     std::span<const std::uint8_t> mask, std::span<const float> rx_scores,
                     float most_rx_score, MatrixView<float> references);

std::size_t neighbor_anomaly_scratch_bytes(const Executor& exec, std::size_t references,
                                           std::size_t pixels, std::size_t components,
                                           std::size_t k);

/// Primitive: each pixel's mean squared distance to its k nearest references, for each component.
void score_neighbor_anomaly(Executor& exec, MatrixView<const float> references,
                            MatrixView<const float> components, std::size_t k,
                            std::span<float> scores);

struct NeighborBackground {
  Projection whitening;
  Matrix<float> references;
  std::size_t k = 0;
};

/// Job: a background from usable pixels in random order. The oddest of them are left out of it.
NeighborBackground fit_neighbor_background(Executor& exec, MatrixView<const float> sample);

/// Job: scores pixels in host memory.
std::vector<float> neighbor_anomaly_scores(Executor& exec, const NeighborBackground& background,
                                           MatrixView<const float> pixels);

}  // namespace swathe::kernels
