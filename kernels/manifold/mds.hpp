#pragma once

#include <cstddef>

#include "kernels/algebra/dense.hpp"

/// Classical multidimensional scaling: the leading eigenpairs of -1/2 times the squared distances,
/// centred along both axes. An eigenvector times the root of its value is one coordinate.
namespace swathe::kernels {

/// Up to `dimensions` pairs, from distances in host memory. Geodesics are not Euclidean, so many
/// values are negative; those, and any too small to tell from rounding, are left out.
EigenPairs classical_mds(MatrixView<const float> distances, std::size_t dimensions);

/// Job: the same by iteration, for a large matrix in the executor's memory and fewer dimensions
/// than it has rows. It first makes the distances exactly symmetric, in place.
EigenPairs iterative_mds(Executor& exec, MatrixView<float> distances, std::size_t dimensions);

}  // namespace swathe::kernels
