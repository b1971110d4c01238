#pragma once

#include "kernels/algebra/tall.hpp"
#include "kernels/core/dispatch.hpp"

namespace swathe::kernels {

Matrix<double> inner_products(OnCpu, Executor& exec, ConstVectors left, ConstVectors right);
Matrix<double> inner_products(OnCuda, Executor& exec, ConstVectors left, ConstVectors right);

void add_combinations(OnCpu, Executor& exec, ConstVectors vectors, const Matrix<double>& mix,
                      Vectors sum);
void add_combinations(OnCuda, Executor& exec, ConstVectors vectors, const Matrix<double>& mix,
                      Vectors sum);

}  // namespace swathe::kernels
