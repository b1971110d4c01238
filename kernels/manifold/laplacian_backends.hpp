#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/algebra/tall.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/manifold/graph.hpp"
#include "kernels/manifold/laplacian.hpp"

namespace swathe::kernels {

/// No edge weighs less than exp(-this). Weights that underflowed would cut the graph apart, and
/// leave degrees of zero to divide by.
inline constexpr float kLongestHeatEdge = 20;

/// exp(-squared_length / width), or 1 for a width of 0. The two back ends' own exponentials round
/// differently, so this one is spelt out: a Taylor series, after taking out whole powers of two.
SWATHE_HOST_DEVICE inline float edge_weight(float squared_length, float width) {
  if (width == 0) return 1;
  constexpr float kLog2 = 0.693147181F;
  const float ratio = squared_length / width;
  const float exponent = ratio < kLongestHeatEdge ? ratio : kLongestHeatEdge;
  const float halvings = std::rint(exponent * (1 / kLog2));
  const float rest = std::fma(halvings, kLog2, -exponent);
  float series = 1;
  for (int term = 7; term > 0; --term) {
    series = std::fma(series, rest * (1 / static_cast<float>(term)), 1.0F);
  }
  return series / static_cast<float>(1U << static_cast<unsigned>(halvings));
}

/// The graph's weights W as D^-1/2 * W * D^-1/2, where D holds the nodes' degrees.
struct Affinity {
  GraphView graph;
  float heat_width = 0;
  std::span<double> root_degrees;
  std::span<double> weights;  ///< One for each of the graph's edges.

  SWATHE_HOST_DEVICE void weigh_edges(std::size_t node) const {
    double degree = 0;
    for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      weights[edge] = edge_weight(graph.lengths[edge] * graph.lengths[edge], heat_width);
      degree += weights[edge];
    }
    root_degrees[node] = std::sqrt(degree);
  }

  /// After every node's edges are weighed.
  SWATHE_HOST_DEVICE void normalise_edges(std::size_t node) const {
    for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      weights[edge] /= root_degrees[node] * root_degrees[graph.targets[edge]];
    }
  }
};

/// out = spread * (affinity * in) + own * in + feed * source + keep * out. That is the Laplacian
/// itself, or one step of a three-term recurrence in it.
struct Diffusion {
  ConstVectors in;
  ConstVectors source;
  Vectors out;
  double spread = 0;
  double own = 0;
  double feed = 0;
  double keep = 0;  ///< If 0, `out` may start undefined.

  SWATHE_HOST_DEVICE void write(std::size_t index, double neighbors) const {
    const double kept = keep == 0 ? 0 : keep * out.data[index];
    out.data[index] = spread * neighbors + own * in.data[index] + feed * source.data[index] + kept;
  }
};

/// Some of one pixel's coordinates, by the Nystrom formula.
template <std::size_t kWidth>
SWATHE_HOST_DEVICE void extend_to_pixel(const LaplacianView& model, const NeighborsView& nearest,
                                        std::size_t pixel, std::size_t first, float* coordinates) {
  // An eigenvector with a value near 1 says nothing of its neighbours, and must not blow up.
  constexpr float kLeastShrinkage = 0.05F;
  const float* squared_distances = nearest.squared_distances.row(pixel);
  std::array<float, kWidth> sums{};
  float degree = 0;
  for (std::size_t rank = 0; rank < nearest.indices.cols; ++rank) {
    // Only ratios of weights matter. Against the nearest anchor, a far pixel's do not underflow.
    const float excess = std::max(squared_distances[rank] - squared_distances[0], 0.0F);
    const float weight = edge_weight(excess, model.heat_width);
    const float* anchor = model.coordinates.row(nearest.indices(pixel, rank)) + first;
    for (std::size_t d = 0; d < kWidth; ++d) sums[d] = std::fma(weight, anchor[d], sums[d]);
    degree += weight;
  }
  for (std::size_t d = 0; d < kWidth; ++d) {
    const float shrinkage = 1 - model.eigenvalues[first + d];
    coordinates[first + d] =
        sums[d] / (degree * (std::abs(shrinkage) < kLeastShrinkage ? kLeastShrinkage : shrinkage));
  }
}

void weigh(OnCpu, Executor& exec, const Affinity& affinity);
void weigh(OnCuda, Executor& exec, const Affinity& affinity);

void diffuse(OnCpu, Executor& exec, const Affinity& affinity, const Diffusion& step);
void diffuse(OnCuda, Executor& exec, const Affinity& affinity, const Diffusion& step);

void extend(OnCpu, Executor& exec, LaplacianView model, NeighborsView nearest,
            MatrixView<float> coordinates);
void extend(OnCuda, Executor& exec, LaplacianView model, NeighborsView nearest,
            MatrixView<float> coordinates);

}  // namespace swathe::kernels
