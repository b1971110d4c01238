#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {

/// An edge of length d weighs 1, or exp(-d^2 / heat_width).
enum class EdgeWeights { binary, heat };

struct LaplacianOptions {
  std::size_t neighbors = 12;   ///< Fewer than the anchors.
  std::size_t dimensions = 16;  ///< Fewer than the anchors.
  EdgeWeights weights = EdgeWeights::binary;
  float heat_width = 0;  ///< A squared distance; 0 chooses one from the graph's edges.
};

struct LaplacianModel {
  /// Of the anchors. Weighted by degree, each dimension has mean 0 and variance 1.
  Matrix<float> coordinates;
  std::vector<float> eigenvalues;  ///< One for each dimension, ascending.
  float heat_width = 0;            ///< The one used; 0 for binary weights.
};

/// A model in the executor's memory.
struct LaplacianView {
  MatrixView<const float> coordinates;
  std::span<const float> eigenvalues;
  float heat_width = 0;
};

/// Job: Laplacian eigenmaps (Belkin and Niyogi 2003).
LaplacianModel fit_laplacian(Executor& exec, MatrixView<const float> anchors,
                             const LaplacianOptions& options);

/// Primitive, with no scratch: the coordinates of pixels whose nearest anchors are known, none of
/// them kNoNeighbor, by the Nystrom formula.
void project_laplacian(Executor& exec, LaplacianView model, NeighborsView nearest,
                       MatrixView<float> coordinates);

}  // namespace swathe::kernels
