#pragma once

#include "kernels/core/executor.hpp"

/// Products of a few long vectors, which are the columns of a matrix in the executor's memory, for
/// jobs. The small matrices are in host memory.
namespace swathe::kernels {

using Vectors = MatrixView<double>;
using ConstVectors = MatrixView<const double>;

/// left^T * right.
Matrix<double> inner_products(Executor& exec, ConstVectors left, ConstVectors right);

/// Adds vectors * mix to `sum`, which must not overlap `vectors`.
void add_combinations(Executor& exec, ConstVectors vectors, const Matrix<double>& mix, Vectors sum);

}  // namespace swathe::kernels
