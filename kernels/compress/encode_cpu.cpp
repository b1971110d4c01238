#include <algorithm>
#include <array>
#include <atomic>

#include "kernels/compress/encode_backends.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"

namespace swathe::kernels::ccsds123 {
namespace {

using simd::kLanes;

struct VectorLanes {
  using Int = simd::Ints;
  using Unsigned = std::uint32_t __attribute__((vector_size(sizeof(Int))));

  static Int load(const std::int32_t* source) { return simd::load(source); }
  static void store(std::int32_t* destination, Int values) {
    std::memcpy(destination, &values, sizeof values);
  }
  static Int log2_ratio(Int value, int divisor) {
    return (Int(__builtin_convertvector(value, simd::Floats)) - float_bits(divisor)) >>
           kMantissaBits;
  }
};

/// The states of neighbouring bands, one in each lane.
struct VectorState {
  static constexpr int kWeights = kDirections + kUsualPredictionBands;

  simd::Ints weights[kWeights];
  simd::Ints accumulator;

  void load(const BandState* bands) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (int i = 0; i < kWeights; ++i) weights[i][lane] = bands[lane].weights.values[i];
      accumulator[lane] = static_cast<std::int32_t>(bands[lane].accumulator);
    }
  }
  void store(BandState* bands) const {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (int i = 0; i < kWeights; ++i) bands[lane].weights.values[i] = weights[i][lane];
      bands[lane].accumulator = accumulator[lane];
    }
  }
};

// The functions below take their step by value: no store can then change it, so its fields stay in
// registers.

template <class Word>
void widen_strip(const Step<Word> step, std::uint32_t index) {
  const auto strip = step.strip(index);
  for (std::uint32_t band = 0; band < step.columns(); ++band) step.widen(strip, band);
}

[[gnu::flatten]] void subtract_local_sums(const LaneStep step, std::uint32_t index) {
  const auto [line, first, end] = step.strip(index);
  for (std::uint32_t sample = first; sample < end; ++sample) {
    for (std::uint32_t band = 0; band < step.columns(); band += kLanes) {
      VectorLanes::store(
          step.central(line * step.samples() + sample, band),
          central_difference<VectorLanes>(step.header, step.site(line, sample, band)));
    }
  }
}

/// A group's vectors take turns at each pixel, so one's arithmetic fills the other's waits.
[[gnu::flatten]] void code_group(const LaneStep step, std::uint32_t first_band) {
  constexpr std::uint32_t kPixelsAhead = 16;
  const Header& header = step.header;
  std::array<VectorState, kBandGroup / kLanes> states{};
  for (std::size_t i = 0; i < states.size(); ++i)
    states[i].load(step.bands + first_band + i * kLanes);

  for (std::uint32_t line = 0, pixel = 0; line < step.lines; ++line) {
    for (std::uint32_t sample = 0; sample < step.samples(); ++sample, ++pixel) {
      const std::uint32_t ahead = std::min(pixel + kPixelsAhead, step.pixels() - 1);
      __builtin_prefetch(&step.work.values(ahead, first_band));
      __builtin_prefetch(&step.work.values(ahead + step.samples(), first_band));
      __builtin_prefetch(step.central(ahead, first_band) - 1);
      __builtin_prefetch(step.central(ahead, first_band));
      __builtin_prefetch(&step.work.codewords(ahead, first_band), 1);

      const std::uint32_t time = step.time(pixel);
      const int exponent = rate_exponent(header, time);
      std::uint32_t band = first_band;
      for (VectorState& state : states) {
        const auto input = lane_input<VectorLanes>(header, step.site(line, sample, band),
                                                   step.central(pixel, band));
        const simd::Ints doubled = predict_and_learn(header, input, exponent, state.weights);
        VectorLanes::store(
            &step.work.codewords(pixel, band),
            code_exactly<VectorLanes>(header, input.value, doubled, time, state.accumulator));
        band += kLanes;
      }
    }
  }
  for (std::size_t i = 0; i < states.size(); ++i)
    states[i].store(step.bands + first_band + i * kLanes);
}

constexpr std::uint32_t kTilePixels = 128;

template <int kBands>
[[gnu::flatten]] void code_tile(const WavefrontStep step, std::uint32_t tile, std::uint32_t group) {
  const std::uint32_t end_pixel = std::min((tile + 1) * kTilePixels, step.pixels());
  const std::size_t end_band = std::min((group + 1) * kBandGroup, step.header.bands);
  for (std::uint32_t pixel = tile * kTilePixels; pixel < end_pixel; ++pixel) {
    for (std::uint32_t band = group * kBandGroup; band < end_band; ++band)
      step.code_in_turn<kBands>(pixel, band, step.bands[band]);
  }
}

template <class Word>
void widen(const Executor& exec, const Step<Word>& step) {
  parallel_for(exec, step.strips(),
               [&](std::size_t strip, std::size_t) { widen_strip(step, strip); });
}

/// Calls `visit(packing, run)` for each run.
template <class Word, class Visit>
void for_each_run(const Executor& exec, const Packing<Word>& packing, const Visit& visit) {
  constexpr std::size_t kRunsAtOnce = 256;
  const std::size_t runs = packing.runs.count();
  parallel_for(exec, divide_up(runs, kRunsAtOnce), [&](std::size_t item, std::size_t) {
    const Packing<Word> own = packing;
    for (std::size_t run = item * kRunsAtOnce; run < std::min(runs, (item + 1) * kRunsAtOnce);
         ++run)
      visit(own, run);
  });
}

}  // namespace

void make_codewords(OnCpu, Executor& exec, const LaneStep& step) {
  widen(exec, step);
  parallel_for(exec, step.strips(),
               [&](std::size_t strip, std::size_t) { subtract_local_sums(step, strip); });
  parallel_for(exec, divide_up(step.header.bands, kBandGroup),
               [&](std::size_t group, std::size_t) { code_group(step, group * kBandGroup); });
}

/// Each group of bands runs one tile of pixels behind the group before it.
void make_codewords(OnCpu, Executor& exec, const WavefrontStep& step) {
  widen(exec, step);
  const std::size_t tiles = divide_up(step.pixels(), kTilePixels);
  const std::size_t groups = divide_up(step.header.bands, kBandGroup);
  with_prediction_bands(step.header, [&](auto bands) {
    for (std::size_t wave = 0; wave < tiles + groups - 1; ++wave) {
      const std::size_t first = wave < tiles ? 0 : wave - tiles + 1;
      parallel_for(exec, std::min(wave + 1, groups) - first, [&](std::size_t item, std::size_t) {
        code_tile<decltype(bands)::value>(step, wave - first - item, first + item);
      });
    }
  });
}

template <class Word>
void pack(OnCpu, Executor& exec, const Packing<Word>& packing, std::uint32_t first_bit) {
  for_each_run(exec, packing, [](const Packing<Word>& own, std::size_t run) { own.measure(run); });
  const std::size_t runs = packing.runs.count();
  packing.start_at(runs, packing.place(0, runs, first_bit));
  for_each_run(exec, packing, [](const Packing<Word>& own, std::size_t run) {
    own.write(run, [](std::uint32_t& word, std::uint32_t bits) {
      std::atomic_ref(word).fetch_or(bits, std::memory_order_relaxed);
    });
  });
}

template void pack(OnCpu, Executor&, const Packing<std::int32_t>&, std::uint32_t);
template void pack(OnCpu, Executor&, const Packing<std::int64_t>&, std::uint32_t);

}  // namespace swathe::kernels::ccsds123
