#include "kernels/algebra/tall.hpp"

#include "kernels/algebra/tall_backends.hpp"

namespace swathe::kernels {

Matrix<double> inner_products(Executor& exec, ConstVectors left, ConstVectors right) {
  if (left.size() == 0 || right.size() == 0) return {left.cols, right.cols};
  return dispatch(exec, [&](auto backend) { return inner_products(backend, exec, left, right); });
}

void add_combinations(Executor& exec, ConstVectors vectors, const Matrix<double>& mix,
                      Vectors sum) {
  if (vectors.size() == 0 || sum.size() == 0) return;
  dispatch(exec, [&](auto backend) { add_combinations(backend, exec, vectors, mix, sum); });
}

}  // namespace swathe::kernels
