// Each raw value is read once, and only the components are written. cuBLAS would need the tile as
// floats first, which triples the traffic to memory.

#include <algorithm>

#include "kernels/core/cuda.cuh"
#include "kernels/core/fours.cuh"
#include "kernels/spectral/prepare_backends.hpp"

namespace swathe::kernels {
namespace {

using cuda::kWarpSize;

constexpr int kThreads = 128;
constexpr int kComponentsAtOnce = 24;
constexpr int kBandsAtOnce = 32;

/// Conditioning passes over a spectrum several times, so a block keeps those of a warp's worth of
/// pixels in shared memory. The padding spreads one pixel's bands over the banks.
constexpr unsigned kStripWarps = 8;
constexpr unsigned kStripStride = kWarpSize + 1;
constexpr std::size_t kMostSharedBytes = 62 << 10;

std::size_t strip_bytes(const Conditioning& conditioning, std::size_t bands) {
  return strip_rows(conditioning, bands) * kStripStride * sizeof(float);
}

/// Strips that are too long for shared memory, one for each of a few blocks.
struct Workspace {
  static constexpr std::size_t kBlocksPerMultiprocessor = 2;

  MatrixView<float> strips;

  Workspace(BumpAllocator& allocator, const Executor& exec, std::size_t bytes)
      : strips(allocator.take<float>(
            bytes <= kMostSharedBytes ? 0 : kBlocksPerMultiprocessor * cuda::multiprocessors(exec),
            bytes / sizeof(float))) {}
};

template <int kCount>
__device__ void write_components(MatrixView<float> out, std::size_t pixel,
                                 std::size_t first_component, const float (&sums)[kCount],
                                 bool has_data) {
#pragma unroll
  for (int c = 0; c < kCount; ++c) {
    if (first_component + c < out.cols)
      out(pixel, first_component + c) = has_data ? limited(sums[c]) : 0;
  }
}

/// With nothing to condition, a thread's raw values go straight into its pixel's sums.
template <class Stored>
__global__ void __launch_bounds__(kThreads) project_raw(RawReader<Stored> reader, Preparation job) {
  __shared__ __align__(16) float some_weights[kBandsAtOnce][kComponentsAtOnce];
  __shared__ float some_means[kBandsAtOnce];
  const std::size_t pixel = min(cuda::thread_index(), job.out.rows - 1);
  const std::size_t line = pixel / reader.samples;
  const std::size_t start = pixel % reader.samples * reader.sample_step;
  const std::size_t first_component = std::size_t{blockIdx.y} * kComponentsAtOnce;
  float sums[kComponentsAtOnce] = {};
  std::uint32_t faults = 0;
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
      const float value = reader.value(line, start + (first + band) * reader.band_step);
      faults += reader.faults(value);
      const float centred = value - some_means[band];
#pragma unroll
      for (int c = 0; c < kComponentsAtOnce; ++c)
        sums[c] = fmaf(centred, some_weights[band][c], sums[c]);
    }
  }

  if (cuda::thread_index() >= job.out.rows) return;
  const bool has_data = reader.has_data(line, faults);
  if (blockIdx.y == 0) job.mask[pixel] = has_data ? 1 : 0;
  write_components(job.out, pixel, first_component, sums, has_data);
}

/// What the warps of a block find out about each pixel of its strip.
struct Findings {
  std::uint32_t faults[kWarpSize];
  std::uint32_t holes[kWarpSize];
  bool has_data[kWarpSize];
};

/// The warps share out the bands to load. The first then takes the steps that go band by band.
template <class Stored>
__device__ void condition(const RawReader<Stored>& reader, const Conditioning& conditioning,
                          Strip strip, Findings& found) {
  const unsigned lane = threadIdx.x % kWarpSize;
  strip.first_sample += min(lane, strip.count - 1);
  strip.values += lane;
  Conditioner<1> conditioner(conditioning, strip, reader.bands);
  if (threadIdx.x < kWarpSize) found.faults[lane] = found.holes[lane] = 0;
  __syncthreads();
  std::uint32_t faults = 0;
  conditioner.load_bands(reader, threadIdx.x / kWarpSize, kStripWarps, &faults);
  if (faults != 0) atomicAdd(&found.faults[lane], faults);
  if (conditioner.has_holes(0)) atomicOr(&found.holes[lane], 1);
  __syncthreads();
  if (threadIdx.x < kWarpSize) {
    conditioner.judge(reader, 0, found.faults[lane], found.holes[lane] != 0);
    conditioner.finish();
    found.has_data[lane] = conditioner.has_data(0);
  }
  __syncthreads();
}

/// A warp takes four components at a time.
__device__ void project_strip(const Preparation& job, cuda::Fours weights, const Strip& strip,
                              std::size_t first_pixel, const Findings& found) {
  const int lane = threadIdx.x % kWarpSize;
  if (lane >= strip.count) return;
  const int bands = job.weights.rows;
  for (int first = threadIdx.x / kWarpSize * 4; first < job.out.cols; first += kStripWarps * 4) {
    float sums[4] = {};
    weights.with_reader([&](const auto& read) {
#pragma unroll 8
      for (int band = 0; band < bands; ++band) {
        const float centred = strip.values[band * kStripStride + lane] - __ldg(job.mean + band);
        const float4 four = read(band, first);
        sums[0] = fmaf(centred, four.x, sums[0]);
        sums[1] = fmaf(centred, four.y, sums[1]);
        sums[2] = fmaf(centred, four.z, sums[2]);
        sums[3] = fmaf(centred, four.w, sums[3]);
      }
    });
    write_components(job.out, first_pixel + lane, first, sums, found.has_data[lane]);
  }
}

__device__ void write_spectra(MatrixView<float> out, const Strip& strip, std::size_t first_pixel,
                              const Findings& found) {
  for (int i = threadIdx.x / kWarpSize; i < strip.count; i += kStripWarps) {
    for (unsigned band = threadIdx.x % kWarpSize; band < out.cols; band += kWarpSize)
      out(first_pixel + i, band) = found.has_data[i] ? limited(strip.band(band)[i]) : 0;
  }
}

/// Strips go down the lines first, so that their columns of the frames stay in the cache.
template <class Stored, bool kShared>
__global__ void __launch_bounds__(kStripWarps* kWarpSize)
    condition_and_project(RawReader<Stored> reader, const __grid_constant__ Preparation job,
                          cuda::Fours weights, MatrixView<float> long_strips) {
  extern __shared__ float shared_strip[];
  __shared__ Findings found;
  const std::size_t strips = reader.lines * divide_up(reader.samples, kWarpSize);
  for (std::size_t index = blockIdx.x; index < strips; index += gridDim.x) {
    const std::size_t sample = index / reader.lines * kWarpSize;
    Strip strip{index % reader.lines, sample,
                static_cast<int>(min(std::size_t{kWarpSize}, reader.samples - sample)),
                kShared ? shared_strip : long_strips.row(blockIdx.x), kStripStride};
    condition(reader, job.conditioning, strip, found);
    if (job.conditioning.positions.rows > 0) strip.values = strip.band(reader.bands);

    const std::size_t pixel = strip.line * reader.samples + sample;
    if (threadIdx.x < strip.count) job.mask[pixel + threadIdx.x] = found.has_data[threadIdx.x];
    if (job.weights.rows > 0) {
      project_strip(job, weights, strip, pixel, found);
    } else {
      write_spectra(job.out, strip, pixel, found);
    }
  }
}

template <class Stored>
void launch_prepare(Executor& exec, const RawLines& raw, const Preparation& job) {
  const RawReader<Stored> reader(raw);
  if (job.conditioning.does_nothing() && raw.line_gains == nullptr && job.weights.rows > 0) {
    cuda::Grid grid = cuda::grid_for(job.out.rows, kThreads);
    grid.blocks.y = divide_up(job.out.cols, kComponentsAtOnce);
    return cuda::launch(exec, project_raw<Stored>, grid, reader, job);
  }
  const std::size_t bytes = strip_bytes(job.conditioning, raw.bands);
  const Borrowed<Workspace> work(exec.scratch(), exec, bytes);
  cuda::Grid grid{static_cast<unsigned>(raw.lines * divide_up(raw.samples, kWarpSize)),
                  kStripWarps * kWarpSize};
  const cuda::Fours weights(job.weights);
  if (work->strips.rows > 0) {
    grid.blocks.x = std::min<std::size_t>(grid.blocks.x, work->strips.rows);
    return cuda::launch(exec, condition_and_project<AnyType, false>, grid, RawReader<AnyType>(raw),
                        job, weights, work->strips);
  }
  const auto kernel = condition_and_project<Stored, true>;
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(kMostSharedBytes)),
              "asking for shared memory");
  grid.shared_bytes = bytes;
  cuda::launch(exec, kernel, grid, reader, job, weights, work->strips);
}

}  // namespace

std::size_t prepare_scratch_bytes(OnCuda, const Executor& exec, const Conditioning& conditioning,
                                  std::size_t bands) {
  return workspace_bytes<Workspace>(exec, strip_bytes(conditioning, bands));
}

void prepare(OnCuda, Executor& exec, const RawLines& raw, const Preparation& job) {
  // Most cameras give 16-bit words, which get kernels of their own.
  if (raw.type == RawType::uint16) return launch_prepare<std::uint16_t>(exec, raw, job);
  launch_prepare<AnyType>(exec, raw, job);
}

}  // namespace swathe::kernels
