#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/algebra/tall.hpp"
#include "kernels/core/dispatch.hpp"

/// LLE's shifted cost matrix, (I - W)^T (I - W) + shift I, factored as a dense matrix on the GPU.
/// That is far more arithmetic than the sparse factor takes, but arithmetic that a GPU does at its
/// full rate.
namespace swathe::kernels {

/// False for a GPU that is slow in double precision, as an Orin and most graphics cards are.
bool has_fast_doubles(OnCuda);

/// Job: W has, in each row, the `weights` in the columns `neighbors`, which differ from each other
/// and from the row. Both are in host memory, and the factor stays in the executor's.
Buffer<double> factor_costs(OnCuda, Executor& exec, MatrixView<const std::int32_t> neighbors,
                            MatrixView<const double> weights, double shift);

/// Job: multiplies `in` by the inverse of the factored matrix.
void solve_costs(OnCuda, Executor& exec, MatrixView<double> factor, ConstVectors in, Vectors out);

}  // namespace swathe::kernels
