#include "kernels/core/cuda.cuh"
#include "kernels/spectral/anomaly_backends.hpp"

namespace swathe::kernels {
namespace {

/// A thread holds one pixel's next 32 components, and takes the bands 32 at a time.
constexpr unsigned kThreads = 128;
constexpr unsigned kTile = cuda::kWarpSize;

struct Shared {
  alignas(sizeof(float4)) float weights[kTile][kTile];
  float pixels[kThreads][kTile + 1];  // The padding spreads the rows over the banks.
  float mean[kTile];
};

/// What lies outside the matrices becomes zero.
__device__ void stage(const ProjectionView& background, MatrixView<const float> pixels,
                      unsigned first_band, unsigned first_component, Shared& shared) {
  const unsigned bands = pixels.cols;
  const unsigned lane = threadIdx.x % kTile;
  const unsigned band = first_band + lane;
  for (unsigned p = threadIdx.x / kTile; p < kThreads; p += kThreads / kTile) {
    const std::size_t pixel = std::size_t{blockIdx.x} * kThreads + p;
    shared.pixels[p][lane] = pixel < pixels.rows && band < bands ? pixels(pixel, band) : 0;
  }
  for (unsigned b = threadIdx.x / kTile; b < kTile; b += kThreads / kTile) {
    const bool inside = first_band + b < bands && first_component + lane < bands;
    shared.weights[b][lane] =
        inside ? background.weights(first_band + b, first_component + lane) : 0;
  }
  if (threadIdx.x < kTile) shared.mean[lane] = band < bands ? background.mean[band] : 0;
}

__global__ void __launch_bounds__(kThreads)
    score_pixels(ProjectionView background, MatrixView<const float> pixels, float* scores) {
  __shared__ Shared shared;
  float total = 0;
  bool usable = true;
  for (unsigned first_component = 0; first_component < pixels.cols; first_component += kTile) {
    float sums[kTile] = {};
    for (unsigned first_band = 0; first_band <= first_component; first_band += kTile) {
      stage(background, pixels, first_band, first_component, shared);
      __syncthreads();
      for (unsigned b = 0; b < kTile; ++b) {
        const float value = shared.pixels[threadIdx.x][b];
        usable = usable && is_usable(value);
        const float centred = value - shared.mean[b];
#pragma unroll
        for (unsigned c = 0; c < kTile; ++c) sums[c] = fmaf(centred, shared.weights[b][c], sums[c]);
      }
      __syncthreads();
    }
#pragma unroll
    for (const float sum : sums) total = fmaf(sum, sum, total);
  }
  if (cuda::thread_index() < pixels.rows) scores[cuda::thread_index()] = final_score(total, usable);
}

}  // namespace

void mahalanobis(OnCuda, Executor& exec, ProjectionView background, MatrixView<const float> pixels,
                 std::span<float> scores) {
  cuda::launch(exec, score_pixels, cuda::grid_for(pixels.rows, kThreads), background, pixels,
               scores.data());
}

}  // namespace swathe::kernels
