#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

/// The most neighbours that may vote.
inline constexpr std::size_t kMostVoters = 256;

/// `shape.references` counts the training samples.
std::size_t knn_vote_scratch_bytes(const Executor& exec, KnnShape shape);

/// Primitive: gives each query the commonest label of its k nearest samples, or of all of them if
/// there are fewer. A tie goes to the class of the nearest tied voter. A query so far off that its
/// distances overflow is unknown.
void classify_knn(Executor& exec, MatrixView<const float> samples, std::span<const Label> labels,
                  MatrixView<const float> queries, std::size_t k, std::span<Label> out);

/// Job: the same over host memory.
std::vector<Label> classify_knn(Executor& exec, MatrixView<const float> samples,
                                std::span<const Label> labels, MatrixView<const float> queries,
                                std::size_t k);

}  // namespace swathe::kernels
