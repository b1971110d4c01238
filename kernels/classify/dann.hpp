#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"

/// Discriminant adaptive nearest neighbours (Hastie and Tibshirani 1996). Around each query the
/// metric is reshaped so that neighbourhoods stretch along class borders and shrink across them.
namespace swathe::kernels {

/// A query costs about samples * features^2 / 2 multiply-adds, so wider samples are refused.
inline constexpr std::size_t kMostDannFeatures = 256;
inline constexpr std::size_t kMostDannNeighborhood = 1024;

/// Both counts shrink to the number of samples where that is less.
struct DannParams {
  std::size_t neighborhood = 50;  ///< Nearest samples that shape a query's metric.
  std::size_t voters = 5;         ///< Nearest samples under that metric, which vote.
  float epsilon = 1;              ///< 1e-6 to 1e6; the larger, the less a neighbourhood stretches.
};

struct DannShape {
  std::size_t samples = 0;
  std::size_t queries = 0;
  std::size_t features = 0;
};

/// Also refuses a shape or parameters beyond the limits.
std::size_t dann_scratch_bytes(const Executor& exec, DannShape shape, DannParams params);

/// Primitive: labels each query, the same on both back ends. A tied vote goes to the class of the
/// nearest tied voter. A query so far off that its distances overflow is unknown.
void classify_dann(Executor& exec, MatrixView<const float> samples, std::span<const Label> labels,
                   MatrixView<const float> queries, DannParams params, std::span<Label> out);

/// Job: the same over host memory.
std::vector<Label> classify_dann(Executor& exec, MatrixView<const float> samples,
                                 std::span<const Label> labels, MatrixView<const float> queries,
                                 DannParams params = {});

}  // namespace swathe::kernels
