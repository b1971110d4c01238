// A thread takes one pixel and keeps its components in registers. cuBLAS would need the tile as
// floats first, which triples the traffic to memory.

#include "kernels/core/cuda.cuh"
#include "kernels/spectral/prepare_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr int kThreads = 128;
constexpr int kComponentsAtOnce = 24;
constexpr int kBandsAtOnce = 32;

template <class Stored>
__global__ void __launch_bounds__(kThreads)
    prepare_pixels(RawReader<Stored> reader, const float* mean, MatrixView<const float> weights,
                   PrepareOutput out) {
  __shared__ __align__(16) float some_weights[kBandsAtOnce][kComponentsAtOnce];
  __shared__ float some_means[kBandsAtOnce];

  const std::size_t pixel = min(cuda::thread_index(), out.components.rows - 1);
  const std::size_t line = pixel / reader.samples;
  const std::size_t first_component = std::size_t{blockIdx.y} * kComponentsAtOnce;
  const Stored* stored = reader.pixel(line, pixel % reader.samples);
  float sums[kComponentsAtOnce] = {};
  std::uint32_t faults = 0;

  for (std::size_t first = 0; first < reader.bands; first += kBandsAtOnce) {
    const int bands = min(std::size_t{kBandsAtOnce}, reader.bands - first);
    __syncthreads();
    for (int i = threadIdx.x; i < bands * kComponentsAtOnce; i += kThreads) {
      const int band = i / kComponentsAtOnce;
      const std::size_t component = first_component + i % kComponentsAtOnce;
      some_weights[band][i % kComponentsAtOnce] =
          component < weights.cols ? weights(first + band, component) : 0;
    }
    if (threadIdx.x < bands) some_means[threadIdx.x] = mean[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int band = 0; band < bands; ++band) {
      const auto value = static_cast<float>(stored[(first + band) * reader.band_step]);
      faults += reader.faults(value);
      const float centred = value - some_means[band];
#pragma unroll
      for (int c = 0; c < kComponentsAtOnce; ++c)
        sums[c] = fmaf(centred, some_weights[band][c], sums[c]);
    }
  }

  if (cuda::thread_index() >= out.components.rows) return;
  const bool has_data = reader.has_data(line, faults);
  if (blockIdx.y == 0) out.mask[pixel] = has_data ? 1 : 0;
#pragma unroll
  for (int c = 0; c < kComponentsAtOnce; ++c) {
    if (first_component + c >= weights.cols) break;
    out.components(pixel, first_component + c) = has_data ? limited(sums[c]) : 0;
  }
}

}  // namespace

std::size_t prepare_scratch_bytes(OnCuda, const Executor&, std::size_t) {
  return 0;
}

void prepare(OnCuda, Executor& exec, const RawLines& raw, ProjectionView projection,
             PrepareOutput out) {
  cuda::Grid grid = cuda::grid_for(out.components.rows, kThreads);
  grid.blocks.y = divide_up(out.components.cols, kComponentsAtOnce);
  with_reader(raw, [&]<class Stored>(const RawReader<Stored>& reader) {
    cuda::launch(exec, prepare_pixels<Stored>, grid, reader, projection.mean.data(),
                 projection.weights, out);
  });
}

}  // namespace swathe::kernels
