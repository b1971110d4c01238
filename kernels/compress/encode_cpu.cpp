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

constexpr std::uint32_t kSquareSide = 8;
using Shorts = std::uint16_t __attribute__((vector_size(kSquareSide * sizeof(std::uint16_t))));
using Square = std::array<Shorts, kSquareSide>;

Square transposed(Square rows) {
  for (std::uint32_t step = 1; step < kSquareSide; step *= 2) {
    const Square before = rows;
    for (std::size_t i = 0; i < kSquareSide / 2; ++i) {
      const Shorts a = before[i];
      const Shorts b = before[i + kSquareSide / 2];
      rows[2 * i] = Shorts{a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
      rows[2 * i + 1] = Shorts{a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
    }
  }
  return rows;
}

/// Step::widen for eight samples of eight bands, of 16 bits.
template <class Word>
void widen_square(const Step<Word>& step, std::uint32_t line, std::uint32_t sample,
                  std::uint32_t band) {
  using Widened = std::int32_t __attribute__((vector_size(kSquareSide * sizeof(std::int32_t))));
  const bool has_pixel_rows = step.layout.has_pixel_rows;
  const std::size_t in_step = has_pixel_rows ? step.header.bands : step.header.samples;
  const std::uint16_t* in = step.template stored<std::uint16_t>(line, sample, band);
  Square rows;
  for (std::size_t i = 0; i < kSquareSide; ++i)
    std::memcpy(&rows[i], in + i * in_step, sizeof rows[i]);
  if (!has_pixel_rows) rows = transposed(rows);

  const std::int32_t sign = step.header.is_signed ? 0x8000 : 0;
  const auto middle = static_cast<std::int32_t>(step.header.middle()) + sign;
  std::int32_t* out = step.site(line, sample, band).value;
  for (std::size_t i = 0; i < kSquareSide; ++i) {
    const Widened values = (__builtin_convertvector(rows[i], Widened) ^ sign) - middle;
    std::memcpy(out + i * step.columns(), &values, sizeof values);
  }
}

template <class Word>
[[gnu::flatten]] void widen_strip(const Step<Word> step, std::uint32_t index) {
  const auto strip = step.strip(index);
  const bool has_squares =
      step.layout.value_bytes == 2 && (strip.end - strip.first) % kSquareSide == 0;
  std::uint32_t band = 0;
  for (; has_squares && band + kSquareSide <= step.header.bands; band += kSquareSide) {
    for (std::uint32_t sample = strip.first; sample < strip.end; sample += kSquareSide)
      widen_square(step, strip.line, sample, band);
  }
  for (; band < step.columns(); ++band) step.widen(strip, band);
}

[[gnu::flatten]] void subtract_local_sums(const LaneStep step, std::uint32_t index) {
  const auto [line, first, end] = step.strip(index);
  for (std::uint32_t sample = first; sample < end; ++sample) {
    Site site = step.site(line, sample, 0);
    std::int32_t* central = step.central(line * step.samples() + sample, 0);
    for (std::uint32_t band = 0; band < step.columns(); band += kLanes, site.value += kLanes)
      VectorLanes::store(central + band, central_difference<VectorLanes>(step.header, site));
  }
}

using GroupState = std::array<VectorState, kBandGroup / kLanes>;

/// A group's vectors take turns at each pixel, so that one's arithmetic fills the other's waits.
void code_pixel(const Header& header, Site site, const std::int32_t* central,
                std::int32_t* codewords, GroupState& states) {
  const std::uint32_t time = site.time(header);
  const int exponent = rate_exponent(header, time);
  for (std::size_t i = 0; i < states.size(); ++i, site.value += kLanes) {
    const auto input = lane_input<VectorLanes>(header, site, central + i * kLanes);
    const simd::Ints doubled = predict_and_learn(header, input, exponent, states[i].weights);
    VectorLanes::store(
        codewords + i * kLanes,
        code_exactly<VectorLanes>(header, input.value, doubled, time, states[i].accumulator));
  }
}

[[gnu::flatten]] void code_group(const LaneStep step, std::uint32_t first_band) {
  constexpr std::size_t kPixelsAhead = 16;
  const std::size_t columns = step.columns();
  GroupState states{};
  for (std::size_t i = 0; i < states.size(); ++i)
    states[i].load(step.bands + first_band + i * kLanes);

  const std::int32_t* central = step.central(0, first_band);
  std::int32_t* codewords = &step.work.codewords(0, first_band);
  for (std::uint32_t line = 0; line < step.lines; ++line) {
    Site site = step.site(line, 0, first_band);
    for (; site.sample < step.samples(); ++site.sample) {
      // The same call twice, so that the compiler makes a version without the edges' cases.
      if (site.line > 0 && site.sample > 0 && site.sample + kPixelsAhead < step.samples())
          [[likely]] {
        __builtin_prefetch(site.value + kPixelsAhead * columns - site.line_step);
        __builtin_prefetch(site.value + kPixelsAhead * columns);
        __builtin_prefetch(central + kPixelsAhead * columns - 1);
        __builtin_prefetch(central + kPixelsAhead * columns);
        __builtin_prefetch(codewords + kPixelsAhead * columns, 1);
        code_pixel(step.header, site, central, codewords, states);
      } else {
        code_pixel(step.header, site, central, codewords, states);
      }
      site.value += columns;
      central += columns;
      codewords += columns;
    }
  }
  for (std::size_t i = 0; i < states.size(); ++i)
    states[i].store(step.bands + first_band + i * kLanes);
}

constexpr std::uint32_t kTilePixels = 128;

/// Pixels lie too far apart for the processor to foresee.
void prefetch_group(const WavefrontStep& step, std::uint32_t pixel, std::uint32_t first_band) {
  __builtin_prefetch(&step.values(pixel, first_band));
  __builtin_prefetch(&step.values(pixel + step.samples(), first_band), 1);
  __builtin_prefetch(step.central(pixel, first_band) - 1);
  for (const std::size_t band : {std::size_t{first_band}, first_band + kBandGroup / 2}) {
    __builtin_prefetch(step.central(pixel, band), 1);
    __builtin_prefetch(&step.work.codewords(pixel, band), 1);
  }
}

template <int kBands>
[[gnu::flatten]] void code_tile(const WavefrontStep step, std::uint32_t tile, std::uint32_t group) {
  const std::uint32_t end_pixel = std::min((tile + 1) * kTilePixels, step.pixels());
  const std::size_t end_band = std::min((group + 1) * kBandGroup, step.header.bands);
  for (std::uint32_t pixel = tile * kTilePixels; pixel < end_pixel; ++pixel) {
    prefetch_group(step, std::min(pixel + 2, step.pixels() - 1), group * kBandGroup);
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
