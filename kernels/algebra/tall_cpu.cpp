#include <algorithm>
#include <vector>

#include "kernels/algebra/dense.hpp"
#include "kernels/algebra/tall_backends.hpp"
#include "kernels/core/parallel.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kChunkRows = 1024;

template <class T>
MatrixView<T> chunk_of(MatrixView<T> vectors, std::size_t chunk) {
  const std::size_t first = chunk * kChunkRows;
  return vectors.slice(first, std::min(kChunkRows, vectors.rows - first));
}

}  // namespace

Matrix<double> inner_products(OnCpu, Executor& exec, ConstVectors left, ConstVectors right) {
  std::vector<Matrix<double>> parts(divide_up(left.rows, kChunkRows));
  parallel_for(exec, parts.size(), [&](std::size_t chunk, std::size_t) {
    parts[chunk] = transposed_product(chunk_of(left, chunk), chunk_of(right, chunk));
  });
  Matrix<double> sum(left.cols, right.cols);
  for (const Matrix<double>& part : parts) {
    for (std::size_t i = 0; i < sum.flat().size(); ++i) sum.flat()[i] += part.flat()[i];
  }
  return sum;
}

void add_combinations(OnCpu, Executor& exec, ConstVectors vectors, const Matrix<double>& mix,
                      Vectors sum) {
  parallel_for(exec, divide_up(sum.rows, kChunkRows), [&](std::size_t chunk, std::size_t) {
    add_product(chunk_of(vectors, chunk), mix, chunk_of(sum, chunk));
  });
}

}  // namespace swathe::kernels
