#pragma once

#include "kernels/algebra/tall.hpp"
#include "kernels/core/dispatch.hpp"

namespace swathe::kernels {

/// Gives both entries of each mirrored pair the lower of their values.
void symmetrise(OnCpu, Executor& exec, MatrixView<float> distances);
void symmetrise(OnCuda, Executor& exec, MatrixView<float> distances);

/// out = (each distance squared) * in. Symmetry lets a lane walk down a column in place of its row.
void multiply_by_squares(OnCpu, Executor& exec, MatrixView<const float> distances, ConstVectors in,
                         Vectors out);
void multiply_by_squares(OnCuda, Executor& exec, MatrixView<const float> distances, ConstVectors in,
                         Vectors out);

}  // namespace swathe::kernels
