#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/compress/entropy_coder.hpp"
#include "kernels/core/views.hpp"

namespace swathe::kernels::ccsds123 {

/// Cuts the codewords of some lines into runs, each of which lies unbroken in the stream. Once
/// their lengths have been added up, all runs can be written at once.
///
/// A run is some pixels of one line, in one group of bands. Consecutive runs are neighbours in
/// memory, and `rank` is their order in the stream.
class Runs {
 public:
  Runs(const Header& header, std::size_t lines)
      : is_band_sequential_(header.is_band_sequential()),
        lines_(lines),
        samples_(header.samples),
        bands_(header.bands),
        depth_(is_band_sequential_ ? 1 : header.interleave_depth),
        width_(divide_up(kUsualCodewords, depth_)),
        groups_(divide_up(bands_, depth_)),
        columns_(divide_up(samples_, width_)) {}

  SWATHE_HOST_DEVICE std::size_t count() const { return std::size_t{lines_} * columns_ * groups_; }

  SWATHE_HOST_DEVICE std::size_t rank(std::size_t run) const {
    const auto [line, column, group] = place(run);
    return (is_band_sequential_ ? group * lines_ + line : line * groups_ + group) * columns_ +
           column;
  }

  /// Calls `use(value, length)` for each codeword. `codewords` has a row for each pixel.
  template <class Word, class Use>
  SWATHE_HOST_DEVICE void visit(std::size_t run, MatrixView<Word> codewords, const Use& use) const {
    const auto [line, column, group] = place(run);
    const std::uint32_t pixels = lesser<std::uint32_t>(width_, samples_ - column * width_);
    const std::uint32_t bands = lesser<std::uint32_t>(depth_, bands_ - group * depth_);
    const Word* row = codewords.row(line * samples_ + column * width_) + group * depth_;
    const auto unpack = [&use](Word codeword) {
      use(static_cast<std::uint32_t>(codeword >> kLengthBits),
          static_cast<std::uint32_t>(codeword) & ((1U << kLengthBits) - 1));
    };
    std::uint32_t pixel = 0;
    constexpr std::uint32_t kUnrolled = 8;
    for (; bands == 1 && pixel + kUnrolled <= pixels; pixel += kUnrolled) {
      for (std::uint32_t i = 0; i < kUnrolled; ++i, row += codewords.cols) unpack(*row);
    }
    for (; pixel < pixels; ++pixel, row += codewords.cols) {
      for (std::uint32_t band = 0; band < bands; ++band) unpack(row[band]);
    }
  }

 private:
  static constexpr std::size_t kUsualCodewords = 128;

  struct Place {
    std::size_t line;
    std::size_t column;
    std::size_t group;
  };
  SWATHE_HOST_DEVICE Place place(std::size_t run) const {
    return {run / groups_ / columns_, run / groups_ % columns_, run % groups_};
  }

  bool is_band_sequential_;
  std::uint32_t lines_;
  std::uint32_t samples_;
  std::uint32_t bands_;
  std::uint32_t depth_;
  std::uint32_t width_;
  std::uint32_t groups_;
  std::uint32_t columns_;
};

/// Writes codewords as bits, in three passes.
template <class Word>
struct Packing {
  Runs runs;
  MatrixView<Word> codewords;
  std::uint64_t* starts;  ///< By rank, and one more for the end: first lengths, and then places.
  std::uint32_t* words;   ///< The stream.

  SWATHE_HOST_DEVICE void measure(std::size_t run) const {
    std::uint32_t bits = 0;
    runs.visit(run, codewords, [&bits](std::uint32_t, std::uint32_t length) { bits += length; });
    starts[runs.rank(run)] = bits;
  }

  /// Puts the runs from rank `first` up to `end` one after another, and clears the words in which
  /// they begin. Gives the bit after the last.
  SWATHE_HOST_DEVICE std::uint64_t place(std::size_t first, std::size_t end,
                                         std::uint64_t bit) const {
    for (std::size_t rank = first; rank < end; ++rank) {
      const std::uint64_t length = starts[rank];
      start_at(rank, bit);
      bit += length;
    }
    return bit;
  }
  SWATHE_HOST_DEVICE void start_at(std::size_t rank, std::uint64_t bit) const {
    starts[rank] = bit;
    words[bit / 32] = 0;
  }

  /// A run shares its first and last word with others, so `merge(word, bits)` must OR atomically.
  template <class Merge>
  SWATHE_HOST_DEVICE void write(std::size_t run, const Merge& merge) const {
    const std::uint64_t start = starts[runs.rank(run)];
    std::uint32_t* const first = words + start / 32;
    std::uint32_t* next = first;
    std::uint64_t held = 0;
    std::uint32_t held_bits = start % 32;
    const auto put = [&](std::uint32_t value, std::uint32_t length) {
      held = held << length | value;
      held_bits += length;
      if (held_bits < 32) return;
      held_bits -= 32;
      const std::uint32_t word = big_endian(static_cast<std::uint32_t>(held >> held_bits));
      if (next == first) {
        merge(*next, word);
      } else {
        *next = word;
      }
      ++next;
    };
    runs.visit(run, codewords, [&put](std::uint32_t value, std::uint32_t length) {
      if (length <= 32) [[likely]] {
        put(value, length);
      } else {
        put(0, length - 32);
        put(value, 32);
      }
    });
    merge(*next, big_endian(static_cast<std::uint32_t>(held << (32 - held_bits))));
  }

  SWATHE_HOST_DEVICE static std::uint32_t big_endian(std::uint32_t word) {
    return word << 24U | (word & 0xFF00U) << 8U | (word >> 8U & 0xFF00U) | word >> 24U;
  }
};

}  // namespace swathe::kernels::ccsds123
