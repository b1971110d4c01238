#pragma once

#include <span>
#include <vector>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

/// component = (pixel - mean) * weights: the result of PCA or MNF.
struct Projection {
  std::vector<float> mean;
  Matrix<float> weights;  ///< A row for each band, a column for each component.
};

/// A projection in the executor's memory.
struct ProjectionView {
  std::span<const float> mean;
  MatrixView<const float> weights;
};

/// Job: projects pixels with the flight's own kernel. A pixel that is not usable gives zeros.
Matrix<float> project(Executor& exec, const Projection& projection, MatrixView<const float> pixels);

}  // namespace swathe::kernels
