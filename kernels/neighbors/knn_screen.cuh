#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_fp16.h>

#include "kernels/core/cuda.cuh"
#include "kernels/core/fours.cuh"
#include "kernels/neighbors/knn_backends.hpp"

/// Bounds on distances from the tensor cores, which screen out nearly all references.
///
/// Samples are centred, scaled and rounded to 16 bits. If that moves two samples by e and f, and
/// their squared distance from d to h, the triangle inequality gives, for any t > 0,
///
///   h <= (1 + t) d + (2 + 2 / t) (e^2 + f^2)
///
/// and the same with d and h swapped. Each sample's own move is measured and kept in its norm, so
/// an outlier widens only its own bounds.
namespace swathe::kernels::cuda::screen {

/// With t = 2^-8. Both have room to spare for the float roundings on the way.
inline constexpr float kStretch = 1 + 0x1p-8F + 0x1p-10F;
inline constexpr float kMoveWeight = 600;

inline constexpr int kChunkFeatures = 16;  ///< One product of the tensor cores takes so many.
inline constexpr int kStripReferences = 32;

/// Four neighbouring lanes share four queries, and each takes a quarter of the references.
inline constexpr int kQuad = 4;
inline constexpr int kLaneReferences = kStripReferences / kQuad;
using LaneDistances = float[kQuad][kLaneReferences];

/// Any frame gives true bounds; one that suits the references gives tight ones.
template <int kChunks>
struct Frame {
  float centre[kChunks * kChunkFeatures];
  float scale;  ///< A power of two.

  __device__ float scaled(float squared_distance) const { return squared_distance * scale * scale; }
};

/// References as a warp's lanes read them. Distances are scaled.
template <int kChunks>
struct alignas(16) Strip {
  uint2 halves[kChunks][kLaneReferences / 2][kWarpSize];
  float raised_norms[kStripReferences];
  float lowered_norms[kStripReferences];
  float floors[kStripReferences];
  std::int32_t groups[kStripReferences];
};

/// With raised norms, kStretch times the product form is at least the distance. With lowered ones,
/// the product form is below kStretch times the distance.
struct Norms {
  float raised;
  float lowered;
};

__device__ inline float sum_over_quad(float value) {
  value += __shfl_xor_sync(kWholeWarp, value, 1);
  return value + __shfl_xor_sync(kWholeWarp, value, 2);
}

/// Keeps to normal numbers that can still be doubled.
__device__ inline float round_to_half(float value) {
  if (fabsf(value) < 0x1p-14F) return 0;
  return __half2float(__float2half_rn(fminf(fmaxf(value, -0x1p14F), 0x1p14F)));
}

__device__ inline unsigned pack_halves(float low, float high) {
  const __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | static_cast<unsigned>(pair.y) << 16U;
}

/// A quad's work: rounds a row, and gives each lane its share times `factor`.
template <int kChunks>
__device__ Norms round_row(Fours matrix, std::size_t row, const Frame<kChunks>& frame, float factor,
                           uint2 (&halves)[kChunks]) {
  float norm = 0;
  float move = 0;
  const auto round = [&](float value, int feature) {
    const float exact = (value - frame.centre[feature]) * frame.scale;
    const float rounded = round_to_half(exact);
    norm = fmaf(rounded, rounded, norm);
    move = fmaf(exact - rounded, exact - rounded, move);
    return factor * rounded;
  };
  const int own_first = threadIdx.x % kQuad * 4;
  float4 fours[kChunks];
  matrix.load(row, own_first, kChunkFeatures, fours);
#pragma unroll
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    const int first = chunk * kChunkFeatures + own_first;
    const float4 four = fours[chunk];
    halves[chunk] = {pack_halves(round(four.x, first), round(four.y, first + 1)),
                     pack_halves(round(four.z, first + 2), round(four.w, first + 3))};
  }
  // Tensor cores multiply exactly, but may truncate each term of a sum to 24 bits of the largest.
  // That and the norms' own rounding stay below 6 roundings of the norms for each feature.
  constexpr float kRounding = 8 * kChunks * kChunkFeatures * 0x1p-24F;
  constexpr float kUnderflow = 0x1p-40F;
  norm = sum_over_quad(norm);
  const float margin = kRounding * norm + kMoveWeight * sum_over_quad(move) + kUnderflow;
  return {norm + margin, norm - margin};
}

/// The whole block calls this. The sampled references land within 2^5 of the origin, which leaves
/// room in 16 bits for queries far outside them.
template <int kChunks>
__device__ void find_frame(MatrixView<const float> references, Frame<kChunks>& frame) {
  constexpr int kSamples = 32;
  __shared__ int reach_bits;
  if (threadIdx.x == 0) reach_bits = __float_as_int(0x1p-32F);
  __syncthreads();
  for (unsigned feature = threadIdx.x; feature < kChunks * kChunkFeatures; feature += blockDim.x) {
    float sum = 0;
    float least = kFar;
    float most = -kFar;
#pragma unroll 16
    for (std::size_t i = 0; i < kSamples; ++i) {
      const float value =
          feature < references.cols ? references(i * references.rows / kSamples, feature) : 0;
      sum += value;
      least = fminf(least, value);
      most = fmaxf(most, value);
    }
    frame.centre[feature] = sum / kSamples;
    atomicMax(&reach_bits, __float_as_int(most - least));
  }
  __syncthreads();
  if (threadIdx.x == 0) frame.scale = ldexpf(1, 4 - ilogbf(__int_as_float(reach_bits)));
  __syncthreads();
}

/// A block for each strip, with a quad for each reference. Every block finds the same frame, which
/// saves a launch.
template <int kChunks>
__global__ void pack_strips(Search search, Fours references, Frame<kChunks>* common_frame,
                            Strip<kChunks>* strips) {
  __shared__ Frame<kChunks> frame;
  find_frame(search.references, frame);
  if (thread_index() == 0) *common_frame = frame;

  const std::size_t row = min(thread_index() / kQuad, search.references.rows - 1);
  uint2 halves[kChunks];
  const Norms norms = round_row(references, row, frame, 1, halves);
  Strip<kChunks>& strip = strips[blockIdx.x];
  // The tensor cores give a lane two neighbouring columns of each product. This order makes those
  // of all four products eight neighbouring references.
  const unsigned place = threadIdx.x / kQuad;
  const unsigned column = place / kLaneReferences * 2 + place % 2;
#pragma unroll
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    strip.halves[chunk][place % kLaneReferences / 2][column * kQuad + threadIdx.x % kQuad] =
        halves[chunk];
  }
  if (threadIdx.x % kQuad != 0) return;
  const bool is_padding = row != thread_index() / kQuad;
  const SearchRules& rules = search.rules;
  strip.raised_norms[place] = is_padding ? kFar : norms.raised;
  strip.lowered_norms[place] = is_padding ? kFar : norms.lowered;
  strip.floors[place] = rules.floors.empty() ? 0 : frame.scaled(rules.floors.data()[row]);
  strip.groups[place] = rules.reference_groups.empty() ? 0 : rules.reference_groups.data()[row];
}

/// The warp adds a product of 16 x 16 by 16 x 8. A lane has part of two rows, `upper` and `lower`.
__device__ inline void add_product(uint2 upper, uint2 lower, uint2 columns, float* upper_sums,
                                   float* lower_sums) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
      : "+f"(upper_sums[0]), "+f"(upper_sums[1]), "+f"(lower_sums[0]), "+f"(lower_sums[1])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(columns.x), "r"(columns.y));
}

/// A lane's share of its quad's queries, in registers.
template <int kChunks>
struct Queries {
  uint2 halves[kQuad][kChunks];
  float raised_norms[kQuad];
  float lowered_norms[kQuad];
  std::int32_t groups[kQuad];
  bool grouped;

  __device__ Queries(const Search& search, Fours queries, const Frame<kChunks>& frame)
      : grouped(!search.rules.query_groups.empty()) {
#pragma unroll
    for (int q = 0; q < kQuad; ++q) {
      const std::size_t row = min(thread_index() / kQuad * kQuad + q, search.queries.rows - 1);
      const Norms norms = round_row(queries, row, frame, -2, halves[q]);
      raised_norms[q] = norms.raised;
      lowered_norms[q] = norms.lowered;
      groups[q] = grouped ? search.rules.query_groups.data()[row] : 0;
    }
  }

  /// The product form, with the given norms, and infinity within a group.
  __device__ void measure(const float (&own_norms)[kQuad], const Strip<kChunks>& strip,
                          const float* strip_norms, LaneDistances& out) const {
    const unsigned first = threadIdx.x % kQuad * kLaneReferences;
    for_each_pair([&](int q, int r) { out[q][r] = own_norms[q] + strip_norms[first + r]; });
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
#pragma unroll
      for (int r = 0; r < kLaneReferences; r += 2) {
        const uint2 columns = strip.halves[chunk][r / 2][threadIdx.x % kWarpSize];
        add_product(halves[0][chunk], halves[1][chunk], columns, &out[0][r], &out[1][r]);
        add_product(halves[2][chunk], halves[3][chunk], columns, &out[2][r], &out[3][r]);
      }
    }
    if (!grouped) return;
    for_each_pair([&](int q, int r) {
      if (groups[q] == strip.groups[first + r]) out[q][r] = kFar;
    });
  }

  /// Visits a LaneDistances from its end.
  template <class Visit>
  __device__ static void for_each_pair(const Visit& visit) {
#pragma unroll
    for (int i = kQuad * kLaneReferences - 1; i >= 0; --i)
      visit(i / kLaneReferences, i % kLaneReferences);
  }
};

}  // namespace swathe::kernels::cuda::screen
