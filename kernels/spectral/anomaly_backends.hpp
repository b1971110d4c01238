#pragma once

#include <limits>

#include "kernels/core/dispatch.hpp"
#include "kernels/spectral/anomaly.hpp"

namespace swathe::kernels {

// On both back ends a component is one chain of fused multiply-adds over the bands in order, and
// the score another over the components. The zeros below the diagonal change no sum, so each back
// end skips as many of them as suits it.

/// A sum that overflowed may be NaN, which fails the comparison too.
SWATHE_HOST_DEVICE inline float final_score(float sum, bool usable) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (!usable) return 0;
  return sum < kLargest ? sum : kLargest;
}

std::size_t mahalanobis_scratch_bytes(OnCpu, const Executor& exec, std::size_t bands);

void mahalanobis(OnCpu, Executor& exec, ProjectionView background, MatrixView<const float> pixels,
                 std::span<float> scores);
void mahalanobis(OnCuda, Executor& exec, ProjectionView background, MatrixView<const float> pixels,
                 std::span<float> scores);

}  // namespace swathe::kernels
