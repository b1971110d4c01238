// A thread takes one pixel and keeps its components in registers. cuBLAS would need the tile as
// floats first, which triples the traffic to memory.

#include <algorithm>

#include "kernels/core/cuda.cuh"
#include "kernels/spectral/prepare_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr int kThreads = 128;
constexpr int kComponentsAtOnce = 24;
constexpr int kBandsAtOnce = 32;

/// Conditioning passes over a spectrum several times, so each thread has a column of scratch. Few
/// blocks reuse theirs, which keeps it in the cache.
struct Workspace {
  static constexpr std::size_t kBlocksPerMultiprocessor = 4;
  static constexpr std::size_t kMostBlocks = 128;

  MatrixView<float> strips;  // A row for each block.

  Workspace(Carver& carver, const Executor& exec, const Conditioning& conditioning,
            std::size_t bands)
      : strips(carver.take<float>(
            std::min(kBlocksPerMultiprocessor * cuda::multiprocessors(exec), kMostBlocks),
            strip_rows(conditioning, bands) * kThreads)) {}
};

/// The whole block calls this. `value(band)` gives the thread's own pixel.
template <class Value>
__device__ void project(const Preparation& job, std::size_t first_component, const Value& value,
                        float (&sums)[kComponentsAtOnce]) {
  __shared__ __align__(16) float some_weights[kBandsAtOnce][kComponentsAtOnce];
  __shared__ float some_means[kBandsAtOnce];
  for (std::size_t first = 0; first < job.weights.rows; first += kBandsAtOnce) {
    const int bands = min(std::size_t{kBandsAtOnce}, job.weights.rows - first);
    __syncthreads();
    for (int i = threadIdx.x; i < bands * kComponentsAtOnce; i += kThreads) {
      const int band = i / kComponentsAtOnce;
      const std::size_t component = first_component + i % kComponentsAtOnce;
      some_weights[band][i % kComponentsAtOnce] =
          component < job.weights.cols ? job.weights(first + band, component) : 0;
    }
    if (threadIdx.x < bands) some_means[threadIdx.x] = job.mean[first + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int band = 0; band < bands; ++band) {
      const float centred = value(first + band) - some_means[band];
#pragma unroll
      for (int c = 0; c < kComponentsAtOnce; ++c)
        sums[c] = fmaf(centred, some_weights[band][c], sums[c]);
    }
  }
}

__device__ void write_components(MatrixView<float> out, std::size_t pixel,
                                 std::size_t first_component,
                                 const float (&sums)[kComponentsAtOnce], bool has_data) {
#pragma unroll
  for (int c = 0; c < kComponentsAtOnce; ++c) {
    if (first_component + c < out.cols)
      out(pixel, first_component + c) = has_data ? limited(sums[c]) : 0;
  }
}

/// With nothing to condition, raw values go straight into the sums.
template <class Stored>
__global__ void __launch_bounds__(kThreads) project_raw(RawReader<Stored> reader, Preparation job) {
  const std::size_t pixel = min(cuda::thread_index(), job.out.rows - 1);
  const std::size_t line = pixel / reader.samples;
  const std::size_t start = pixel % reader.samples * reader.sample_step;
  const std::size_t first_component = std::size_t{blockIdx.y} * kComponentsAtOnce;
  float sums[kComponentsAtOnce] = {};
  std::uint32_t faults = 0;
  const auto read = [&](std::size_t band) {
    const float value = reader.value(line, start + band * reader.band_step);
    faults += reader.faults(value);
    return value;
  };
  project(job, first_component, read, sums);

  if (cuda::thread_index() >= job.out.rows) return;
  const bool has_data = reader.has_data(line, faults);
  if (blockIdx.y == 0) job.mask[pixel] = has_data ? 1 : 0;
  write_components(job.out, pixel, first_component, sums, has_data);
}

template <class Stored>
__global__ void __launch_bounds__(kThreads)
    condition_and_project(RawReader<Stored> reader, const __grid_constant__ Preparation job,
                          MatrixView<float> strips) {
  for (std::size_t first = blockIdx.x * kThreads; first < job.out.rows;
       first += gridDim.x * kThreads) {
    const bool is_pixel = first + threadIdx.x < job.out.rows;
    const std::size_t pixel = is_pixel ? first + threadIdx.x : first;
    Conditioner<1> conditioner(job.conditioning,
                               {pixel / reader.samples, pixel % reader.samples, 1,
                                strips.row(blockIdx.x) + threadIdx.x, kThreads},
                               reader.bands);
    conditioner.load(reader);
    const Strip strip = conditioner.finish();
    const auto value = [&](std::size_t band) { return *strip.band(band); };
    const bool has_data = conditioner.has_data(0);
    if (is_pixel) job.mask[pixel] = has_data ? 1 : 0;

    if (job.weights.rows == 0 && is_pixel) {
      for (std::size_t band = 0; band < job.out.cols; ++band)
        job.out(pixel, band) = has_data ? limited(value(band)) : 0;
    }
    for (std::size_t component = 0; component < job.weights.cols; component += kComponentsAtOnce) {
      float sums[kComponentsAtOnce] = {};
      project(job, component, value, sums);
      if (is_pixel) write_components(job.out, pixel, component, sums, has_data);
    }
  }
}

template <class Stored>
void launch_prepare(Executor& exec, const RawLines& raw, const Preparation& job) {
  cuda::Grid grid = cuda::grid_for(job.out.rows, kThreads);
  if (job.conditioning.does_nothing() && job.weights.rows > 0) {
    grid.blocks.y = divide_up(job.out.cols, kComponentsAtOnce);
    return cuda::launch(exec, project_raw<Stored>, grid, RawReader<Stored>(raw), job);
  }
  const Borrowed<Workspace> work(exec.scratch(), exec, job.conditioning, raw.bands);
  grid.blocks.x = std::min<std::size_t>(grid.blocks.x, work->strips.rows);
  cuda::launch(exec, condition_and_project<Stored>, grid, RawReader<Stored>(raw), job,
               work->strips);
}

}  // namespace

std::size_t prepare_scratch_bytes(OnCuda, const Executor& exec, const Conditioning& conditioning,
                                  std::size_t bands) {
  return workspace_bytes<Workspace>(exec, conditioning, bands);
}

void prepare(OnCuda, Executor& exec, const RawLines& raw, const Preparation& job) {
  // Most cameras give 16-bit words, which get kernels of their own.
  if (raw.type == RawType::uint16) return launch_prepare<std::uint16_t>(exec, raw, job);
  launch_prepare<AnyType>(exec, raw, job);
}

}  // namespace swathe::kernels
