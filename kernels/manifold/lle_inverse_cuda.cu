// Matrices here are column-major, as cuBLAS has them, and the factor is the lower triangle.

#include "kernels/core/blas.cuh"
#include "kernels/core/cuda.cuh"
#include "kernels/manifold/lle_inverse.hpp"

namespace swathe::kernels {
namespace {

using cuda::Columns;
using cuda::kWarpSize;

constexpr int kLeafOrder = 64;
constexpr int kLeafThreads = 256;

/// A warp sums one column, from the rows of I - W that have an entry in it. It takes them in order,
/// so the result is the same on every run.
__global__ void sum_costs(MatrixView<const std::int32_t> neighbors,
                          MatrixView<const double> weights, double shift, double* costs) {
  const std::size_t column = cuda::thread_index() / kWarpSize;
  if (column >= neighbors.rows) return;
  const unsigned lane = threadIdx.x % kWarpSize;
  double* sums = costs + column * neighbors.rows;
  const auto add_row = [&](std::size_t row, double scale) {
    if (lane == 0) sums[row] += scale;
    for (std::size_t i = lane; i < neighbors.cols; i += kWarpSize)
      sums[neighbors(row, i)] -= scale * weights(row, i);
    __syncwarp();
  };
  if (lane == 0) sums[column] = shift;
  add_row(column, 1);
  for (std::size_t first = 0; first < neighbors.size(); first += kWarpSize) {
    const bool is_here = first + lane < neighbors.size() && neighbors.data[first + lane] == column;
    for (unsigned found = __ballot_sync(cuda::kWholeWarp, is_here); found != 0;
         found &= found - 1) {
      const std::size_t entry = first + __ffs(found) - 1;
      add_row(entry / neighbors.cols, -weights.data[entry]);
    }
  }
}

/// No true pivot is below the shift, so holding them there only undoes rounding.
__global__ void __launch_bounds__(kLeafThreads) factor_leaf(Columns matrix, double shift) {
  __shared__ double leaf[kLeafOrder][kLeafOrder];
  const int order = matrix.rows;
  const int row = threadIdx.x % kLeafOrder;
  const auto own_columns = [&](int first, const auto& visit) {
    for (int column = first + threadIdx.x / kLeafOrder; column <= row && row < order;
         column += kLeafThreads / kLeafOrder)
      visit(column, leaf[column][row]);
    __syncthreads();
  };
  own_columns(0, [&](int column, double& value) { value = matrix(row, column); });
  for (int pivot = 0; pivot < order; ++pivot) {
    const double scale = leaf[pivot][row] / fmax(leaf[pivot][pivot], shift);
    own_columns(pivot + 1,
                [&](int column, double& value) { value -= scale * leaf[pivot][column]; });
  }
  own_columns(0, [&](int column, double value) {
    const double root = sqrt(fmax(leaf[column][column], shift));
    matrix(row, column) = column == row ? root : value / root;
  });
}

/// By halves, which leaves nearly all the work to large products.
void factor_in_place(const Executor& exec, Columns matrix, double shift) {
  if (matrix.rows <= kLeafOrder)
    return cuda::launch(exec, factor_leaf, {1, kLeafThreads}, matrix, shift);
  const std::size_t half = round_up(matrix.rows / 2, kLeafOrder);
  const std::size_t rest = matrix.rows - half;
  const Columns first{matrix.data, half, half, matrix.stride};
  const Columns below{&matrix(half, 0), rest, half, matrix.stride};
  const Columns second{&matrix(half, half), rest, rest, matrix.stride};
  factor_in_place(exec, first, shift);
  divide_by_triangle(exec, below, first, cuda::Transpose::right);
  subtract_square(exec, below, second);
  factor_in_place(exec, second, shift);
}

}  // namespace

bool has_fast_doubles(OnCuda) {
  int slowdown = 0;
  cuda::check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, 0),
              "reading the GPU's properties");
  return slowdown <= 4;
}

Buffer<double> factor_costs(OnCuda, Executor& exec, MatrixView<const std::int32_t> neighbors,
                            MatrixView<const double> weights, double shift) {
  const std::size_t order = neighbors.rows;
  const auto shared_neighbors = exec.share(neighbors);
  const auto shared_weights = exec.share(weights);
  Buffer<double> costs = exec.allocate<double>(order, order);
  exec.zero(costs.flat());
  cuda::launch(exec, sum_costs, cuda::grid_for(order * kWarpSize), shared_neighbors.view(),
               shared_weights.view(), shift, costs.data());
  factor_in_place(exec, {costs.data(), order, order, order}, shift);
  exec.wait();
  return costs;
}

void solve_costs(OnCuda, Executor& exec, MatrixView<double> factor, ConstVectors in, Vectors out) {
  const auto values = exec.allocate<double>(in.rows, in.cols);
  exec.copy(in.flat(), values.data());
  // cuBLAS sees the vectors as rows, so the inverse comes from the right.
  const Columns rows{values.data(), in.cols, in.rows, in.cols};
  const Columns lower{factor.data, factor.rows, factor.rows, factor.rows};
  divide_by_triangle(exec, rows, lower, cuda::Transpose::right);
  divide_by_triangle(exec, rows, lower, cuda::Transpose::neither);
  exec.copy(values.flat(), out.data);
  exec.wait();
}

}  // namespace swathe::kernels
