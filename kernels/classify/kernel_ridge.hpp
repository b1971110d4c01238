#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"

/// Kernel ridge regression onto centred one-hot classes, with a Gaussian kernel. A class's score is
/// its bias, plus the sum over the centres of weight x exp(-gamma x squared distance).
namespace swathe::kernels {

struct KernelRidgeParams {
  double ridge = 0.01;
  double sharpness = 3;  ///< Gamma is this over the samples' median squared distance.
};

struct KernelRidgeModel {
  Matrix<float> centres;
  Matrix<float> weights;  ///< A row for each centre, and a column for each class.
  std::vector<float> biases;
  float gamma = 0;
};

/// Job: fits the weights to all the samples, whose `classes` count from 0. Given the samples
/// themselves as centres, it is exact; with fewer, it is the subset of regressors.
KernelRidgeModel fit_kernel_ridge(const Executor& exec, MatrixView<const float> samples,
                                  std::span<const std::int32_t> classes, Matrix<float> centres,
                                  KernelRidgeParams params = {});

/// A model in the executor's memory.
struct KernelRidgeView {
  MatrixView<const float> centres;
  MatrixView<const float> weights;
  std::span<const float> biases;
  float gamma = 0;
};

std::size_t kernel_ridge_scratch_bytes(const Executor& exec, const KernelRidgeView& model);

/// Primitive: each query's score for each class, the same to the bit on both back ends.
void score_classes(Executor& exec, const KernelRidgeView& model, MatrixView<const float> queries,
                   MatrixView<float> scores);

}  // namespace swathe::kernels
