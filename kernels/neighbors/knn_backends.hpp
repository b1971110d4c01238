#pragma once

#include <cfloat>
#include <cstddef>
#include <limits>

#include "kernels/core/dispatch.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

/// Up to here distances are summed in float. Longer sums round enough to reorder neighbours.
inline constexpr std::size_t kNarrowFeatures = 32;

inline constexpr float kFar = std::numeric_limits<float>::infinity();

/// How far the fast form |q|^2 + |r|^2 - 2 q.r, on centred samples, can be from the distance by
/// direct differences. It only shortlists, with these margins; direct differences then rank.
///
/// Centring, the product, the norms and the direct sum together err by less than
/// (4 features + 16) roundings of |q|^2 + |r|^2, by the usual bound on a sum of products.
class ProductError {
 public:
  SWATHE_HOST_DEVICE explicit ProductError(std::size_t features)
      : relative_(static_cast<float>(4 * features + 16) * 0x1p-24F),
        underflow_(static_cast<float>(features) * FLT_MIN) {}

  /// With both norms lowered like this, the fast form never exceeds the true distance.
  SWATHE_HOST_DEVICE float lowered(float norm) const { return norm * (1 - relative_) - underflow_; }

  /// The most that a distance can be, given the fast form. It uses |r|^2 <= 2|q|^2 + 2|q - r|^2, so
  /// that one far reference does not widen every margin.
  float upper_bound(float fast, float query_norm) const {
    return (fast + 8 * relative_ * query_norm + 4 * underflow_) / (1 - 5 * relative_);
  }

 private:
  float relative_;
  float underflow_;
};

/// One coordinate of a point amid the references. Any point is correct; a central one keeps the
/// margins small.
SWATHE_HOST_DEVICE inline float centre_of(MatrixView<const float> references, std::size_t feature) {
  const std::size_t step = divide_up(references.rows, 128);
  float sum = 0;
  for (std::size_t r = 0; r < references.rows; r += step) sum += references(r, feature);
  return sum / static_cast<float>(divide_up(references.rows, step));
}

struct Search {
  MatrixView<const float> references;
  MatrixView<const float> queries;
  NeighborsView out;
  SearchRules rules;

  SWATHE_HOST_DEVICE KnnShape shape() const {
    return {references.rows, queries.rows, references.cols, out.indices.cols};
  }
};

std::size_t knn_scratch_bytes(OnCpu, const Executor& exec, KnnShape shape);
std::size_t knn_scratch_bytes(OnCuda, const Executor& exec, KnnShape shape);
void find_neighbors(OnCpu, Executor& exec, const Search& search);
void find_neighbors(OnCuda, Executor& exec, const Search& search);

}  // namespace swathe::kernels
