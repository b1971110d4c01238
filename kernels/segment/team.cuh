#pragma once

#include <cstdint>

#include "kernels/core/cuda.cuh"
#include "kernels/segment/section_memory.hpp"

namespace swathe::kernels::cuda {

/// A whole thread block as a team; see hseg.hpp. A block of one warp needs no block barrier.
template <int kWarps>
struct BlockTeam {
  static constexpr int kThreads = kWarps * kWarpSize;

  __device__ static int rank() { return threadIdx.x; }
  __device__ static int size() { return kThreads; }
  __device__ static void set_bits(std::uint32_t& word, std::uint32_t bits) {
    atomicOr(&word, bits);
  }
  __device__ static int count_bits(std::uint32_t word) { return __popc(word); }
  __device__ static int lowest_bit(std::uint32_t word) { return __ffs(word) - 1; }

  __device__ static void sync() {
    if constexpr (kWarps == 1) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  __device__ static int sum_before(int value, int& total) {
    int through = value;
#pragma unroll
    for (unsigned step = 1; step < kWarpSize; step *= 2) {
      const int lower = __shfl_up_sync(kWholeWarp, through, step);
      if (threadIdx.x % kWarpSize >= step) through += lower;
    }
    int before = through - value;
    for_each_warp(__shfl_sync(kWholeWarp, through, kWarpSize - 1), [&](unsigned warp, int sum) {
      total += sum;
      if (warp < threadIdx.x / kWarpSize) before += sum;
    });
    return before;
  }

  __device__ static Choice least(Choice choice) {
    const auto own_cost = static_cast<unsigned>(choice.bits >> 32U);
    const unsigned cost = warp_min(own_cost);
    const unsigned slot = warp_min(own_cost == cost ? static_cast<unsigned>(choice.bits) : ~0U);
    Choice best;
    for_each_warp(std::uint64_t{cost} << 32U | slot,
                  [&](unsigned, std::uint64_t bits) { best.lower_to(Choice(bits)); });
    return best;
  }

  __device__ static Choice least_of(const float* costs, int count) {
    Choice best;
#pragma unroll 4
    for (int i = rank(); i < count; i += kThreads) best.lower_to({costs[i], i});
    return least(best);
  }

  __device__ static float squared_distance(const float* a, const float* b, int count) {
    const auto* a_fours = reinterpret_cast<const float4*>(a);
    const auto* b_fours = reinterpret_cast<const float4*>(b);
    float4 low{};
    float4 high{};
#pragma unroll 3
    for (int i = 0; i < count / 4; i += 2) {
      accumulate(low, a_fours[i], b_fours[i]);
      accumulate(high, a_fours[i + 1], b_fours[i + 1]);
    }
    return ((low.x + high.x) + (low.z + high.z)) + ((low.y + high.y) + (low.w + high.w));
  }

 private:
  __device__ static void accumulate(float4& sums, float4 a, float4 b) {
    sums.x = fmaf(a.x - b.x, a.x - b.x, sums.x);
    sums.y = fmaf(a.y - b.y, a.y - b.y, sums.y);
    sums.z = fmaf(a.z - b.z, a.z - b.z, sums.z);
    sums.w = fmaf(a.w - b.w, a.w - b.w, sums.w);
  }

  __device__ static unsigned warp_min(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(kWholeWarp, value);
#else
    for (int step = kWarpSize / 2; step > 0; step /= 2)
      value = min(value, __shfl_xor_sync(kWholeWarp, value, step));
    return value;
#endif
  }

  /// Shows every thread each warp's value. It is also a barrier.
  template <class T, class Visit>
  __device__ static void for_each_warp(T value, const Visit& visit) {
    if constexpr (kWarps == 1) {
      visit(0, value);
    } else {
      __shared__ T values[kWarps];
      if (threadIdx.x % kWarpSize == 0) values[threadIdx.x / kWarpSize] = value;
      __syncthreads();
#pragma unroll
      for (unsigned warp = 0; warp < kWarps; ++warp) visit(warp, values[warp]);
    }
    sync();
  }
};

}  // namespace swathe::kernels::cuda
