#include <cstdint>

#include "kernels/core/cuda.cuh"
#include "kernels/manifold/isomap_backends.hpp"

namespace swathe::kernels {
namespace {

using cuda::kWarpSize;

// A block takes 32 pixels and a chunk of landmarks at a time, so geodesics never leave the chip.
// A thread holds four landmarks while finding them, and four dimensions while projecting.
constexpr unsigned kThreads = 128;
constexpr unsigned kBlockPixels = 32;
constexpr unsigned kChunkLandmarks = 4 * kWarpSize;
constexpr unsigned kPixelThreads = kThreads / kBlockPixels;
constexpr unsigned kTileDimensions = 4 * kPixelThreads;

struct Shared {
  float4 offsets[kBlockPixels][kWarpSize + 1];  // The padding spreads the rows over the banks.
  float4 weights[kChunkLandmarks][kPixelThreads];
};

/// Four values from `index` on, with zeros from `size` on.
__device__ float4 load_some(const float* values, unsigned index, unsigned size) {
  const auto at = [&](unsigned i) { return index + i < size ? values[index + i] : 0.0F; };
  return {at(0), at(1), at(2), at(3)};
}

/// A warp's work: one pixel's squared geodesics to four landmarks a lane, less their means.
/// `kAligned` promises that every row of geodesics is whole, aligned vectors.
template <bool kAligned>
__device__ float4 find_offsets(const IsomapView& model, const NeighborsView& nearest,
                               std::size_t pixel, unsigned landmark, float4 mean) {
  const unsigned lane = threadIdx.x % kWarpSize;
  const unsigned landmarks = model.geodesics.cols;
  const unsigned neighbors = nearest.indices.cols;
  float4 best{INFINITY, INFINITY, INFINITY, INFINITY};
  for (unsigned first = 0; first < neighbors; first += kWarpSize) {
    const unsigned count = min(kWarpSize, neighbors - first);
    const unsigned own_rank = first + min(lane, count - 1);
    const std::int32_t own_anchor = nearest.indices(pixel, own_rank);
    const float own_step = sqrtf(nearest.squared_distances(pixel, own_rank));
#pragma unroll 4
    for (unsigned rank = 0; rank < count; ++rank) {
      const float* row = model.geodesics.row(__shfl_sync(cuda::kWholeWarp, own_anchor, rank));
      const float step = __shfl_sync(cuda::kWholeWarp, own_step, rank);
      // Lanes past the last landmark read the row's start, and their results go unused.
      const float4 paths =
          kAligned
              ? __ldg(reinterpret_cast<const float4*>(row + (landmark < landmarks ? landmark : 0)))
              : load_some(row, landmark, landmarks);
      best = {fminf(best.x, paths.x + step), fminf(best.y, paths.y + step),
              fminf(best.z, paths.z + step), fminf(best.w, paths.w + step)};
    }
  }
  return {fmaf(best.x, best.x, -mean.x), fmaf(best.y, best.y, -mean.y),
          fmaf(best.z, best.z, -mean.z), fmaf(best.w, best.w, -mean.w)};
}

__device__ void stage_weights(MatrixView<const float> inverse, unsigned first, unsigned width,
                              unsigned dimension, Shared& shared) {
  const unsigned part = threadIdx.x % kPixelThreads;
  for (unsigned i = threadIdx.x / kPixelThreads; i < width; i += kBlockPixels) {
    const float4 w = load_some(inverse.row(first + i), dimension, inverse.cols);
    shared.weights[i][part] = {-0.5F * w.x, -0.5F * w.y, -0.5F * w.z, -0.5F * w.w};
  }
}

__device__ float4 add_products(const Shared& shared, unsigned width, float4 sums) {
  const float4* offsets = shared.offsets[threadIdx.x / kPixelThreads];
  const auto add = [&](unsigned landmark, float offset) {
    if (landmark >= width) return;
    const float4 w = shared.weights[landmark][threadIdx.x % kPixelThreads];
    sums = {fmaf(offset, w.x, sums.x), fmaf(offset, w.y, sums.y), fmaf(offset, w.z, sums.z),
            fmaf(offset, w.w, sums.w)};
  };
#pragma unroll 4
  for (unsigned i = 0; i < width; i += 4) {
    const float4 four = offsets[i / 4];
    add(i, four.x);
    add(i + 1, four.y);
    add(i + 2, four.z);
    add(i + 3, four.w);
  }
  return sums;
}

/// Adds one chunk's share to this thread's coordinates. Every thread of the block must call it.
__device__ void project_chunk(const IsomapView& model, unsigned first,
                              MatrixView<float> coordinates, Shared& shared) {
  const std::size_t pixel = std::size_t{blockIdx.x} * kBlockPixels + threadIdx.x / kPixelThreads;
  const unsigned width = min(kChunkLandmarks, static_cast<unsigned>(model.geodesics.cols) - first);
  for (unsigned tile = 0; tile < coordinates.cols; tile += kTileDimensions) {
    const unsigned dimension = tile + threadIdx.x % kPixelThreads * 4;
    stage_weights(model.pseudo_inverse, first, width, dimension, shared);
    __syncthreads();
    if (pixel < coordinates.rows && dimension < coordinates.cols) {
      float* row = coordinates.row(pixel);
      const float4 sums = add_products(
          shared, width, first == 0 ? float4{} : load_some(row, dimension, coordinates.cols));
      row[dimension] = sums.x;
      if (dimension + 1 < coordinates.cols) row[dimension + 1] = sums.y;
      if (dimension + 2 < coordinates.cols) row[dimension + 2] = sums.z;
      if (dimension + 3 < coordinates.cols) row[dimension + 3] = sums.w;
    }
    __syncthreads();
  }
}

template <bool kAligned>
__global__ void __launch_bounds__(kThreads)
    triangulate_pixels(IsomapView model, NeighborsView nearest, MatrixView<float> coordinates) {
  __shared__ Shared shared;
  const unsigned lane = threadIdx.x % kWarpSize;
  const unsigned landmarks = model.geodesics.cols;
  for (unsigned first = 0; first < landmarks; first += kChunkLandmarks) {
    const unsigned landmark = first + 4 * lane;
    const float4 mean = load_some(model.mean_squared_geodesic.data(), landmark, landmarks);
    for (unsigned p = threadIdx.x / kWarpSize; p < kBlockPixels; p += kThreads / kWarpSize) {
      const std::size_t pixel = std::size_t{blockIdx.x} * kBlockPixels + p;
      if (pixel >= coordinates.rows) break;
      shared.offsets[p][lane] = find_offsets<kAligned>(model, nearest, pixel, landmark, mean);
    }
    project_chunk(model, first, coordinates, shared);
  }
}

}  // namespace

void triangulate(OnCuda, Executor& exec, IsomapView model, NeighborsView nearest,
                 MatrixView<float> coordinates) {
  const bool aligned = model.geodesics.cols % 4 == 0 &&
                       reinterpret_cast<std::uintptr_t>(model.geodesics.data) % sizeof(float4) == 0;
  cuda::launch(exec, aligned ? triangulate_pixels<true> : triangulate_pixels<false>,
               {static_cast<unsigned>(divide_up(coordinates.rows, kBlockPixels)), kThreads}, model,
               nearest, coordinates);
}

}  // namespace swathe::kernels
