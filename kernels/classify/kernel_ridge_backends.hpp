#pragma once

#include <cstddef>

#include "kernels/classify/kernel_ridge.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/core/exponential.hpp"

namespace swathe::kernels {

/// A kernel's value is decay(2 x scale x dot product + the centre's offset + the query's offset).
/// Sums go through the features, and then through the centres, in order.
struct RidgeJob {
  MatrixView<const float> centres;
  MatrixView<const float> weights;
  const float* biases;
  float scale;
  float* centre_offsets;
  MatrixView<const float> queries;
  MatrixView<float> scores;
};

struct CentreOffsetStep {
  RidgeJob job;

  SWATHE_HOST_DEVICE void operator()(std::size_t centre) const {
    float sum = 0;
    for (std::size_t col = 0; col < job.centres.cols; ++col)
      sum = fmaf(job.centres(centre, col), job.centres(centre, col), sum);
    job.centre_offsets[centre] = -job.scale * sum;
  }
};

std::size_t ridge_scratch_bytes(OnCpu, const Executor& exec, const KernelRidgeView& model);
inline std::size_t ridge_scratch_bytes(OnCuda, const Executor&, const KernelRidgeView&) {
  return 0;
}

void score_classes(OnCpu, Executor& exec, const RidgeJob& job);
void score_classes(OnCuda, Executor& exec, const RidgeJob& job);

}  // namespace swathe::kernels
