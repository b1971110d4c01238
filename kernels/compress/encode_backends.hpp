#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/compress/packing.hpp"
#include "kernels/compress/predictor.hpp"
#include "kernels/core/dispatch.hpp"

namespace swathe::kernels::ccsds123 {

/// What a band carries from each sample to the next.
struct BandState {
  Weights weights;
  std::int64_t accumulator;
};

/// A cache line of 32-bit values.
inline constexpr std::size_t kBandGroup = 16;

/// A pixel's row has zeros after its bands, which the next pixel reads as the bands before band 0.
/// An odd number of cache lines spreads a band's values over all the cache's sets.
inline std::size_t row_length(const Header& header) {
  return round_up(header.bands + kUsualPredictionBands + 1, kBandGroup) | kBandGroup;
}

/// The scratch of one step. Each matrix has a row for each pixel. `Word` has 32 bits where the
/// stream is coded in lanes, and otherwise 64.
template <class Word>
struct Workspace {
  MatrixView<Word> centrals;  ///< Central differences. Begins with a row of zeros.
  MatrixView<Word> codewords;
  MatrixView<std::uint64_t> starts;

  Workspace(BumpAllocator& allocator, const Header& header, std::size_t lines)
      : centrals(allocator.take<Word>(lines * header.samples + 1, row_length(header))),
        codewords(allocator.take<Word>(lines * header.samples, row_length(header))),
        starts(allocator.take<std::uint64_t>(Runs(header, lines).count() + 1)) {}
};

/// Some consecutive lines on their way to codewords. Pixels and lines count from the first of them.
template <class Word>
struct Step {
  /// The passes that treat each value alone go along a line this many samples at a time.
  static constexpr std::uint32_t kStripSamples = 32;

  Header header;
  Layout layout;
  const std::byte* input;
  std::uint32_t first_line;
  std::uint32_t lines;
  MatrixView<std::int32_t> values;  ///< A row for each pixel, beginning with the line above.
  Workspace<Word> work;
  BandState* bands;

  struct Strip {
    std::uint32_t line;
    std::uint32_t first;
    std::uint32_t end;
  };

  SWATHE_HOST_DEVICE std::uint32_t samples() const { return header.samples; }
  SWATHE_HOST_DEVICE std::uint32_t pixels() const { return lines * samples(); }
  SWATHE_HOST_DEVICE std::uint32_t columns() const { return values.cols; }
  SWATHE_HOST_DEVICE std::uint32_t strips_in_line() const {
    return divide_up(samples(), kStripSamples);
  }
  SWATHE_HOST_DEVICE std::size_t strips() const { return std::size_t{lines} * strips_in_line(); }
  SWATHE_HOST_DEVICE Strip strip(std::uint32_t index) const {
    const std::uint32_t first = index % strips_in_line() * kStripSamples;
    return {index / strips_in_line(), first, lesser(first + kStripSamples, samples())};
  }

  SWATHE_HOST_DEVICE std::uint32_t time(std::uint32_t pixel) const {
    return first_line * samples() + pixel;
  }
  SWATHE_HOST_DEVICE Site site(std::uint32_t line, std::uint32_t sample, std::uint32_t band) const {
    return {&values(std::size_t{line + 1} * samples() + sample, band),
            static_cast<std::int32_t>(columns()), static_cast<std::int32_t>(samples() * columns()),
            first_line + line, sample};
  }
  SWATHE_HOST_DEVICE Word* central(std::uint32_t pixel, std::uint32_t band) const {
    return &work.centrals(std::size_t{pixel} + 1, band);
  }

  template <class Stored>
  SWATHE_HOST_DEVICE const Stored* stored(std::size_t line, std::size_t sample,
                                          std::size_t band) const {
    return reinterpret_cast<const Stored*>(input) + line * header.samples * header.bands +
           (layout.has_pixel_rows ? sample * header.bands + band : band * header.samples + sample);
  }

  /// Fills one column of a strip of `values` from the input.
  SWATHE_HOST_DEVICE void widen(const Strip& strip, std::uint32_t band) const {
    if (layout.value_bytes == 1) return widen_from<std::uint8_t>(strip, band);
    if (layout.value_bytes == 2) return widen_from<std::uint16_t>(strip, band);
    widen_from<std::uint32_t>(strip, band);
  }

  template <class Stored>
  SWATHE_HOST_DEVICE void widen_from(const Strip& strip, std::uint32_t band) const {
    const std::size_t out_step = columns();
    const std::uint32_t count = strip.end - strip.first;
    std::int32_t* __restrict__ out = site(strip.line, strip.first, band).value;
    if (band >= header.bands) {
      for (std::uint32_t i = 0; i < count; ++i) out[i * out_step] = 0;
      return;
    }
    const std::size_t in_step = layout.has_pixel_rows ? header.bands : 1;
    const Stored* __restrict__ in = stored<Stored>(strip.line, strip.first, band);
    // Flipping the sign bit turns a signed value into one that is unsigned, about that middle.
    const std::uint32_t sign = header.is_signed ? 1U << (8 * sizeof(Stored) - 1) : 0;
    const auto middle = static_cast<std::uint32_t>(header.middle()) + sign;
    for (std::uint32_t i = 0; i < count; ++i)
      out[i * out_step] = static_cast<std::int32_t>((in[i * in_step] ^ sign) - middle);
  }

  /// Codes one sample of a stream whose bands wait for each other.
  template <int kBands>
  SWATHE_HOST_DEVICE void code_in_turn(std::uint32_t pixel, std::uint32_t band,
                                       BandState& state) const {
    const Site here = site(pixel / samples(), pixel % samples(), band);
    const Prediction<kBands> prediction(header, here, static_cast<int>(band), central(pixel, band),
                                        state.weights.values);
    const std::int64_t index = prediction.quantize(*here.value);
    work.codewords(pixel, band) =
        code_number<WideLane>(header, prediction.number_of(index), time(pixel), state.accumulator);
    prediction.complete(index);
  }
};

using LaneStep = Step<std::int32_t>;
using WavefrontStep = Step<std::int64_t>;

// Coding in lanes. Every central difference is known beforehand, so only a band's weights and its
// accumulator make its samples wait for each other.

template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int central_difference(const Header& header, const Site& site) {
  return 4 * Lanes::load(site.value) - local_sum<Lanes>(header, site);
}

template <class Lanes>
struct LaneInput {
  Context<Lanes, kUsualPredictionBands> context;
  typename Lanes::Int value;
};

template <class Lanes>
SWATHE_HOST_DEVICE LaneInput<Lanes> lane_input(const Header& header, const Site& site,
                                               const std::int32_t* central) {
  const typename Lanes::Int value = Lanes::load(site.value);
  return {gather<Lanes, kUsualPredictionBands>(header, site, 4 * value - Lanes::load(central),
                                               central, kUsualPredictionBands),
          value};
}

/// Gives the doubled prediction, and learns from the value.
template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int predict_and_learn(const Header& header,
                                                         const LaneInput<Lanes>& input,
                                                         int exponent,
                                                         typename Lanes::Int* weights) {
  const auto doubled = predict(header, input.context, weights) >> (header.weight_bits + 1);
  learn(header, input.context, input.value, doubled, exponent, weights);
  return doubled;
}

template <class Lanes>
SWATHE_HOST_DEVICE typename Lanes::Int code_exactly(const Header& header, typename Lanes::Int value,
                                                    typename Lanes::Int doubled, std::uint32_t time,
                                                    typename Lanes::Int& accumulator) {
  using Int = typename Lanes::Int;
  const Int predicted = doubled >> 1;
  const std::int32_t half = half_range<Lanes>(header);
  const Int room = lesser<Int>(half + predicted, half - 1 - predicted);
  const Int number = fold<Int>(value - predicted, room, doubled & (time == 0 ? ~1 : ~0));
  return code_number<Lanes>(header, number, time, accumulator);
}

/// Fills the step's codewords, and brings its bands up to date.
void make_codewords(OnCpu, Executor& exec, const LaneStep& step);
void make_codewords(OnCpu, Executor& exec, const WavefrontStep& step);
void make_codewords(OnCuda, Executor& exec, const LaneStep& step);
void make_codewords(OnCuda, Executor& exec, const WavefrontStep& step);

/// Writes the codewords from `first_bit` on, with zeros before them and up to a whole word after.
template <class Word>
void pack(OnCpu, Executor& exec, const Packing<Word>& packing, std::uint32_t first_bit);
template <class Word>
void pack(OnCuda, Executor& exec, const Packing<Word>& packing, std::uint32_t first_bit);

}  // namespace swathe::kernels::ccsds123
