#include "kernels/compress/encode_backends.hpp"
#include "kernels/core/cuda.cuh"

namespace swathe::kernels::ccsds123 {
namespace {

using cuda::kWarpSize;

/// A thread for each column of each strip.
template <class Word>
cuda::Grid strip_grid(const Step<Word>& step) {
  return cuda::grid_for(step.strips() * step.columns());
}

template <class Word>
__global__ void widen_strips(const __grid_constant__ Step<Word> step) {
  const std::size_t strip = cuda::thread_index() / step.columns();
  if (strip < step.strips()) step.widen(step.strip(strip), cuda::thread_index() % step.columns());
}

__global__ void subtract_local_sums(const __grid_constant__ LaneStep step) {
  const std::size_t strip = cuda::thread_index() / step.columns();
  if (strip >= step.strips()) return;
  const std::uint32_t band = cuda::thread_index() % step.columns();
  const auto [line, first, end] = step.strip(strip);
  for (std::uint32_t sample = first; sample < end; ++sample) {
    *step.central(line * step.samples() + sample, band) =
        central_difference<NarrowLane>(step.header, step.site(line, sample, band));
  }
}

// A band's samples must be coded in order, so the time is that of one warp's chain of instructions.
// A block therefore has 32 bands, and gives each stage its own warps. While one warp predicts a
// tile of pixels, another codes the tile before, and the rest fetch the tile after.
constexpr unsigned kTilePixels = 16;
constexpr unsigned kPredictingWarp = 0;
constexpr unsigned kCodingWarp = 1;
constexpr unsigned kFirstFetchingWarp = 2;
constexpr unsigned kFetchingWarps = 8;
constexpr unsigned kLaneThreads = (kFirstFetchingWarp + kFetchingWarps) * kWarpSize;
constexpr int kLaneWeights = kDirections + kUsualPredictionBands;

struct FetchedTile {
  struct alignas(16) Input : LaneInput<NarrowLane> {};

  Input inputs[kTilePixels][kWarpSize];
  int exponents[kTilePixels];
};

struct PredictedTile {
  struct alignas(8) Sample {
    std::int32_t value;
    std::int32_t doubled;
  };

  Sample samples[kTilePixels][kWarpSize];
};

/// Past the last pixel it gives zeros, which teach the weights nothing.
__device__ void fetch_tile(const LaneStep& step, std::uint32_t first_pixel, std::uint32_t band,
                           FetchedTile& tile) {
  constexpr unsigned kEach = kTilePixels / kFetchingWarps;
  const unsigned first = (threadIdx.x / kWarpSize - kFirstFetchingWarp) * kEach;
  LaneInput<NarrowLane> inputs[kEach];
#pragma unroll
  for (unsigned i = 0; i < kEach; ++i) {
    const std::uint32_t pixel = min(first_pixel + first + i, step.pixels() - 1);
    inputs[i] = lane_input<NarrowLane>(
        step.header, step.site(pixel / step.samples(), pixel % step.samples(), band),
        step.central(pixel, band));
  }
#pragma unroll
  for (unsigned i = 0; i < kEach; ++i) {
    const std::uint32_t pixel = first_pixel + first + i;
    tile.inputs[first + i][threadIdx.x % kWarpSize] = {
        pixel < step.pixels() ? inputs[i] : LaneInput<NarrowLane>{}};
    if (threadIdx.x % kWarpSize == 0)
      tile.exponents[first + i] = rate_exponent(step.header, step.time(pixel));
  }
}

__device__ void predict_tile(const Header& header, const FetchedTile& tile, PredictedTile& out,
                             std::int32_t* weights) {
  const unsigned lane = threadIdx.x % kWarpSize;
#pragma unroll
  for (unsigned i = 0; i < kTilePixels; ++i) {
    const FetchedTile::Input input = tile.inputs[i][lane];
    out.samples[i][lane] = {
        input.value, predict_and_learn<NarrowLane>(header, input, tile.exponents[i], weights)};
  }
}

__device__ void code_tile(const LaneStep& step, std::uint32_t first_pixel, std::uint32_t band,
                          const PredictedTile& tile, std::int32_t& accumulator) {
  const auto code = [&](unsigned i) {
    const auto [value, doubled] = tile.samples[i][threadIdx.x % kWarpSize];
    return code_exactly<NarrowLane>(step.header, value, doubled, step.time(first_pixel + i),
                                    accumulator);
  };
  std::int32_t* out = &step.work.codewords(first_pixel, band);
  const std::uint32_t count = step.pixels() - first_pixel;
  if (count < kTilePixels) {
    for (unsigned i = 0; i < count; ++i, out += step.columns()) *out = code(i);
    return;
  }
#pragma unroll
  for (unsigned i = 0; i < kTilePixels; ++i, out += step.columns()) *out = code(i);
}

__global__ void __launch_bounds__(kLaneThreads) code_lanes(const __grid_constant__ LaneStep step) {
  __shared__ FetchedTile fetched[2];
  __shared__ PredictedTile predicted[2];
  const unsigned warp = threadIdx.x / kWarpSize;
  // Lanes beyond the last band all work on the padding after it, whose codewords are never read.
  const std::uint32_t bands = step.header.bands;
  const std::uint32_t band = min(blockIdx.x * kWarpSize + threadIdx.x % kWarpSize, bands);
  BandState& state = step.bands[band];
  std::int32_t weights[kLaneWeights];
  for (int i = 0; i < kLaneWeights; ++i) weights[i] = state.weights.values[i];
  auto accumulator = static_cast<std::int32_t>(state.accumulator);

  const std::uint32_t tiles = divide_up(step.pixels(), kTilePixels);
  for (std::uint32_t turn = 0; turn < tiles + 2; ++turn) {
    if (warp == kPredictingWarp) {
      if (turn >= 1 && turn <= tiles)
        predict_tile(step.header, fetched[(turn - 1) % 2], predicted[(turn - 1) % 2], weights);
    } else if (warp == kCodingWarp) {
      if (turn >= 2)
        code_tile(step, (turn - 2) * kTilePixels, band, predicted[turn % 2], accumulator);
    } else if (turn < tiles) {
      fetch_tile(step, turn * kTilePixels, band, fetched[turn % 2]);
    }
    __syncthreads();
  }
  if (warp == kCodingWarp) state.accumulator = accumulator;
  if (warp == kPredictingWarp) {
    for (int i = 0; i < kLaneWeights; ++i) state.weights.values[i] = weights[i];
  }
}

constexpr unsigned kWavefrontThreads = 256;

/// One block, in which each band runs one pixel behind the band before it.
template <int kBands>
__global__ void __launch_bounds__(kWavefrontThreads)
    code_wavefront(const __grid_constant__ WavefrontStep step) {
  const std::uint32_t bands = step.header.bands;
  for (std::uint32_t first = 0; first < bands; first += kWavefrontThreads) {
    const std::uint32_t band = first + threadIdx.x;
    const std::uint32_t waves = step.pixels() + min(bands - first, kWavefrontThreads) - 1;
    BandState state = step.bands[min(band, bands)];
    for (std::uint32_t wave = 0; wave < waves; ++wave) {
      const std::uint32_t pixel = wave - threadIdx.x;
      if (band < bands && pixel < step.pixels()) step.code_in_turn<kBands>(pixel, band, state);
      __syncthreads();
    }
    if (band < bands) step.bands[band] = state;
  }
}

template <class Word>
__global__ void measure_runs(Packing<Word> packing) {
  if (cuda::thread_index() < packing.runs.count()) packing.measure(cuda::thread_index());
}

constexpr unsigned kPlacingThreads = 512;

/// One block, whose threads each place a share of the runs.
template <class Word>
__global__ void place_runs(Packing<Word> packing, std::uint32_t first_bit) {
  __shared__ std::uint64_t share_bits[kPlacingThreads];
  const std::size_t runs = packing.runs.count();
  const std::size_t share = divide_up(runs, kPlacingThreads);
  const std::size_t first = lesser(threadIdx.x * share, runs);
  const std::size_t end = lesser(first + share, runs);
  std::uint64_t bits = 0;
  for (std::size_t rank = first; rank < end; ++rank) bits += packing.starts[rank];
  share_bits[threadIdx.x] = bits;
  __syncthreads();
  std::uint64_t bit = first_bit;
  for (unsigned before = 0; before < threadIdx.x; ++before) bit += share_bits[before];
  bit = packing.place(first, end, bit);
  if (threadIdx.x == kPlacingThreads - 1) packing.start_at(runs, bit);
}

template <class Word>
__global__ void write_runs(Packing<Word> packing) {
  if (cuda::thread_index() >= packing.runs.count()) return;
  packing.write(cuda::thread_index(),
                [](std::uint32_t& word, std::uint32_t bits) { atomicOr(&word, bits); });
}

}  // namespace

void make_codewords(OnCuda, Executor& exec, const LaneStep& step) {
  cuda::launch(exec, widen_strips<std::int32_t>, strip_grid(step), step);
  cuda::launch(exec, subtract_local_sums, strip_grid(step), step);
  const auto blocks = static_cast<unsigned>(divide_up(step.header.bands, kWarpSize));
  cuda::launch(exec, code_lanes, {blocks, kLaneThreads}, step);
}

void make_codewords(OnCuda, Executor& exec, const WavefrontStep& step) {
  cuda::launch(exec, widen_strips<std::int64_t>, strip_grid(step), step);
  with_prediction_bands(step.header, [&](auto bands) {
    cuda::launch(exec, code_wavefront<decltype(bands)::value>, {1, kWavefrontThreads}, step);
  });
}

template <class Word>
void pack(OnCuda, Executor& exec, const Packing<Word>& packing, std::uint32_t first_bit) {
  const cuda::Grid grid = cuda::grid_for(packing.runs.count());
  cuda::launch(exec, measure_runs<Word>, grid, packing);
  cuda::launch(exec, place_runs<Word>, {1, kPlacingThreads}, packing, first_bit);
  cuda::launch(exec, write_runs<Word>, grid, packing);
}

template void pack(OnCuda, Executor&, const Packing<std::int32_t>&, std::uint32_t);
template void pack(OnCuda, Executor&, const Packing<std::int64_t>&, std::uint32_t);

}  // namespace swathe::kernels::ccsds123
