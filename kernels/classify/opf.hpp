#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

/// An optimum-path forest (Papa, Falcão and Suzuki 2009), its samples in order of cost.
struct OpfModel {
  Matrix<float> samples;
  std::vector<float> squared_costs;  ///< Of the longest edge on the best path from a prototype.
  std::vector<Label> labels;
};

/// A forest in the executor's memory.
struct OpfView {
  MatrixView<const float> samples;
  std::span<const float> squared_costs;
  std::span<const Label> labels;
};

/// Job: trains on one label for each sample, in memory linear in the samples.
OpfModel fit_opf(Executor& exec, MatrixView<const float> samples, std::span<const Label> labels);

std::size_t opf_scratch_bytes(const Executor& exec, std::size_t samples, std::size_t queries,
                              std::size_t features);

/// Primitive: each query takes the label of the sample that minimises max(cost, distance); ties go
/// to the lower cost. A query so far off that its distances overflow is unknown.
void classify_opf(Executor& exec, OpfView forest, MatrixView<const float> queries,
                  std::span<Label> labels);

/// Job: the same, from and to host memory.
std::vector<Label> classify_opf(Executor& exec, const OpfModel& forest,
                                MatrixView<const float> queries);

}  // namespace swathe::kernels
