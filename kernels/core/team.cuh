#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/cuda.cuh"

namespace swathe::kernels::cuda {

/// A block of whole warps as a team; see ThreadTeam. Each call is fenced on both sides, since the
/// code around it reads what the call writes.
struct BlockTeam {
  template <class Body>
  __device__ void for_each(std::size_t count, const Body& body) const {
    __syncthreads();
    for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) body(i);
    __syncthreads();
  }

  template <class Body>
  __device__ void once(const Body& body) const {
    for_each(1, [&](std::size_t) { body(); });
  }

  template <class Sum, class Add, class Store>
  __device__ void column_sums(std::size_t rows, std::size_t columns, const Add& add,
                              const Store& store) const {
    for_each(columns, [&](std::size_t column) {
      Sum sum{};
#pragma unroll 4
      for (std::size_t row = 0; row < rows; ++row) sum = add(row, column, sum);
      store(column, sum);
    });
  }

  template <class Sum, class Add, class Store>
  __device__ void row_sums(std::size_t rows, std::size_t columns, const Add& add,
                           const Store& store) const {
    const unsigned lane = threadIdx.x % kWarpSize;
    __syncthreads();
    for (std::size_t row = threadIdx.x / kWarpSize; row < rows; row += blockDim.x / kWarpSize) {
      Sum sum{};
      for (std::size_t column = lane; column < columns; column += kWarpSize) {
        sum = add(row, column, sum);
      }
      for (unsigned half = kWarpSize / 2; half > 0; half /= 2) {
        sum += __shfl_down_sync(kWholeWarp, sum, half);
      }
      if (lane == 0) store(row, sum);
    }
    __syncthreads();
  }

  /// Meant for short arrays: only the first warp works.
  __device__ void prefix_sum(std::int32_t* values, std::size_t count, std::int32_t& total) const {
    __syncthreads();
    if (threadIdx.x < kWarpSize) {
      std::int32_t before = 0;
      for (std::size_t first = 0; first < count; first += kWarpSize) {
        const std::size_t i = first + threadIdx.x;
        const std::int32_t value = i < count ? values[i] : 0;
        std::int32_t sum = value;
        for (unsigned step = 1; step < kWarpSize; step *= 2) {
          const std::int32_t lower = __shfl_up_sync(kWholeWarp, sum, step);
          if (threadIdx.x >= step) sum += lower;
        }
        if (i < count) values[i] = before + sum - value;
        before += __shfl_sync(kWholeWarp, sum, kWarpSize - 1);
      }
      if (threadIdx.x == 0) total = before;
    }
    __syncthreads();
  }
};

}  // namespace swathe::kernels::cuda
