#include <algorithm>

#include "kernels/algebra/tall_backends.hpp"
#include "kernels/core/cuda.cuh"

// These products are too thin to repay the start of cuBLAS, which takes longer than a whole solve.
namespace swathe::kernels {
namespace {

/// Enough partial sums to occupy a large GPU.
constexpr std::size_t kPartialSums = 32768;
constexpr std::size_t kMostParts = 256;

struct Workspace {
  MatrixView<double> small;
  MatrixView<double> parts;  // A row for each share of the long axis.

  Workspace(BumpAllocator& allocator, std::size_t rows, std::size_t cols, std::size_t part_count)
      : small(allocator.take<double>(rows, cols)),
        parts(allocator.take<double>(part_count, rows * cols)) {}
};

__global__ void multiply_parts(ConstVectors left, ConstVectors right, MatrixView<double> parts) {
  const std::size_t index = cuda::thread_index();
  if (index >= parts.size()) return;
  const std::size_t a = index % parts.cols / right.cols;
  const std::size_t b = index % right.cols;
  double sum = 0;
#pragma unroll 8
  for (std::size_t row = index / parts.cols; row < left.rows; row += parts.rows) {
    sum = fma(left(row, a), right(row, b), sum);
  }
  parts.data[index] = sum;
}

__global__ void add_parts(MatrixView<double> parts, double* sums) {
  const std::size_t index = cuda::thread_index();
  if (index >= parts.cols) return;
  double sum = 0;
#pragma unroll 16
  for (std::size_t part = 0; part < parts.rows; ++part) sum += parts(part, index);
  sums[index] = sum;
}

__global__ void combine_rows(ConstVectors vectors, MatrixView<double> mix, Vectors sum) {
  const std::size_t index = cuda::thread_index();
  if (index >= sum.size()) return;
  const double* row = vectors.row(index / sum.cols);
  const std::size_t column = index % sum.cols;
  double total = 0;
  for (std::size_t i = 0; i < mix.rows; ++i) total = fma(row[i], mix(i, column), total);
  sum.data[index] += total;
}

}  // namespace

Matrix<double> inner_products(OnCuda, Executor& exec, ConstVectors left, ConstVectors right) {
  const std::size_t parts = std::min(kMostParts, divide_up(kPartialSums, left.cols * right.cols));
  const Borrowed<Workspace> work(exec.scratch(), left.cols, right.cols, parts);
  cuda::launch(exec, multiply_parts, cuda::grid_for(work->parts.size()), left, right, work->parts);
  cuda::launch(exec, add_parts, cuda::grid_for(work->small.size()), work->parts, work->small.data);
  return exec.download(work->small);
}

void add_combinations(OnCuda, Executor& exec, ConstVectors vectors, const Matrix<double>& mix,
                      Vectors sum) {
  const Borrowed<Workspace> work(exec.scratch(), mix.rows(), mix.cols(), std::size_t{0});
  exec.copy(mix.flat(), work->small.data);
  cuda::launch(exec, combine_rows, cuda::grid_for(sum.size()), vectors, work->small, sum);
}

}  // namespace swathe::kernels
