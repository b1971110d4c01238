#include "kernels/core/cuda.cuh"
#include "kernels/manifold/mds_backends.hpp"

namespace swathe::kernels {
namespace {

using cuda::kWarpSize;

constexpr unsigned kPassVectors = 4;
constexpr unsigned kWarps = 16;

__global__ void mirror_lower(MatrixView<float> distances) {
  const std::size_t a = std::size_t{blockIdx.y} * blockDim.y + threadIdx.y;
  const std::size_t b = cuda::thread_index();
  if (a >= distances.rows || b >= a) return;
  distances(a, b) = distances(b, a) = fminf(distances(a, b), distances(b, a));
}

/// A block takes 32 columns and four vectors; its warps share out the rows.
__global__ void multiply_columns(MatrixView<const float> distances, ConstVectors in, Vectors out) {
  __shared__ double parts[kWarps][kPassVectors][kWarpSize];
  const std::size_t column = cuda::thread_index();
  const std::size_t first = std::size_t{blockIdx.y} * kPassVectors;
  double sums[kPassVectors] = {};
  if (column < distances.cols) {
#pragma unroll 4
    for (std::size_t row = threadIdx.y; row < distances.rows; row += kWarps) {
      const double distance = distances(row, column);
      for (unsigned v = 0; v < kPassVectors; ++v) {
        if (first + v < in.cols) sums[v] = fma(distance * distance, in(row, first + v), sums[v]);
      }
    }
  }
  for (unsigned v = 0; v < kPassVectors; ++v) parts[threadIdx.y][v][threadIdx.x] = sums[v];
  __syncthreads();
  const unsigned v = threadIdx.y;
  if (v >= kPassVectors || first + v >= out.cols || column >= out.rows) return;
  double total = 0;
  for (unsigned warp = 0; warp < kWarps; ++warp) total += parts[warp][v][threadIdx.x];
  out(column, first + v) = total;
}

dim3 blocks_for(std::size_t columns, std::size_t rows, unsigned block_rows) {
  return {static_cast<unsigned>(divide_up(columns, kWarpSize)),
          static_cast<unsigned>(divide_up(rows, block_rows))};
}

}  // namespace

void symmetrise(OnCuda, Executor& exec, MatrixView<float> distances) {
  cuda::launch(exec, mirror_lower,
               {blocks_for(distances.cols, distances.rows, kWarps), {kWarpSize, kWarps}},
               distances);
}

void multiply_by_squares(OnCuda, Executor& exec, MatrixView<const float> distances, ConstVectors in,
                         Vectors out) {
  cuda::launch(exec, multiply_columns,
               {blocks_for(distances.cols, in.cols, kPassVectors), {kWarpSize, kWarps}}, distances,
               in, out);
}

}  // namespace swathe::kernels
