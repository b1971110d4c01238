#include "kernels/core/blas.cuh"
#include "kernels/core/cuda.cuh"
#include "kernels/spectral/statistics_backends.hpp"

namespace swathe::kernels {
namespace {

__global__ void write_differences(Differences differences, MatrixView<double> rows) {
  const std::size_t index = cuda::thread_index();
  if (index >= rows.size()) return;
  const std::size_t row = index / rows.cols;
  const std::size_t band = index % rows.cols;
  rows.data[index] = band == differences.pixels.cols
                         ? 1
                         : double{differences.pixel(row)[band]} - differences.base(row)[band];
}

}  // namespace

void add_moments(OnCuda, Executor& exec, const Differences& differences,
                 MatrixView<double> moments) {
  const Borrowed<DifferenceRows> scratch(exec.scratch(), differences);
  const MatrixView<double> rows = scratch->rows;
  cuda::launch(exec, write_differences, cuda::grid_for(rows.size()), differences, rows);
  cuda::multiply(exec, rows, rows, moments, cuda::Transpose::left, 1.0, 1.0);
}

}  // namespace swathe::kernels
