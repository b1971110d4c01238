#pragma once

#include <cstddef>

#include "kernels/core/executor.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

/// Each pixel solves a system of this order, at a cost that grows with its cube.
inline constexpr std::size_t kMostLleNeighbors = 256;

struct LleOptions {
  std::size_t neighbors = 12;   ///< Fewer than the anchors.
  std::size_t dimensions = 16;  ///< Fewer than the anchors.
};

/// Job: locally linear embedding (Roweis and Saul 2000). Returns the anchors' coordinates, each
/// dimension with mean 0 and variance 1. They and the anchors are the whole model.
Matrix<float> fit_lle(Executor& exec, MatrixView<const float> anchors, const LleOptions& options);

/// A model in the executor's memory.
struct LleView {
  MatrixView<const float> anchors;
  MatrixView<const float> coordinates;
};

std::size_t lle_scratch_bytes(const Executor& exec, std::size_t neighbors);

/// Primitive: finds the weights that best rebuild each pixel from its nearest anchors, none of them
/// kNoNeighbor, and applies them to those anchors' coordinates.
void project_lle(Executor& exec, LleView model, MatrixView<const float> pixels,
                 NeighborsView nearest, MatrixView<float> coordinates);

}  // namespace swathe::kernels
