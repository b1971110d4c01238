#include "firmware/wire/label_codec.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "firmware/wire/binary_coder.hpp"
#include "firmware/wire/message.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::Label;
using kernels::Matrix;
using kernels::MatrixView;

/// A label plus one, wrapping, so that "unknown" is as short as the first few classes.
using Symbol = std::uint16_t;
constexpr unsigned kSymbolBits = 16;

/// West, north, north-east, north-west, two to the west, two to the north.
constexpr std::size_t kNeighbors = 6;
/// So many of them are offered as guesses; the others only sharpen the odds.
constexpr std::size_t kGuesses = 4;
using Neighbors = std::array<Symbol, kNeighbors>;

class SymbolModel {
 public:
  explicit SymbolModel(unsigned bits) : bits_(bits), tree_(std::size_t{1} << bits) {}

  /// Asks of each different neighbour in turn whether the symbol equals it, with odds that depend
  /// on which other neighbours agree. If none does, the symbol is spelt out.
  template <class Coder>
  Symbol code(Coder& coder, Symbol symbol, const Neighbors& near) {
    unsigned refused = 0;
    unsigned attempt = 0;
#pragma GCC unroll 4
    for (std::size_t guess = 0; guess < kGuesses; ++guess) {
      if ((refused >> guess & 1U) != 0) continue;
      const unsigned agreeing = equal_to(near[guess], near);
      if (coder.code(symbol == near[guess], guesses_[attempt][agreeing])) return near[guess];
      refused |= agreeing;
      ++attempt;
    }
    std::size_t node = 1;
    for (unsigned bit = bits_; bit-- > 0;) {
      node = 2 * node + coder.code((symbol >> bit & 1U) != 0, tree_[node]);
    }
    return static_cast<Symbol>(node - tree_.size());
  }

 private:
  static unsigned equal_to(Symbol symbol, const Neighbors& near) {
    unsigned mask = 0;
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kNeighbors; ++i) mask |= unsigned{near[i] == symbol} << i;
    return mask;
  }

  unsigned bits_;
  std::array<std::array<BitModel, 1U << kNeighbors>, kGuesses> guesses_{};
  std::vector<BitModel> tree_;
};

/// A map's symbols inside a border of zeros, so that every pixel has all its neighbours.
class SymbolGrid {
 public:
  SymbolGrid(std::size_t lines, std::size_t samples)
      : lines_(lines), samples_(samples), cells_(lines + 2, samples + 3) {}

  Symbol* row(std::size_t line) { return cells_.row(line + 2) + 2; }

  /// Reads the symbols when encoding, and fills them in when decoding.
  template <class Coder>
  void code(Coder& coder, unsigned bits) {
    SymbolModel model(bits);
    for (std::size_t line = 0; line < lines_; ++line) {
      Symbol* here = row(line);
      const Symbol* above = here - cells_.cols();
      const Symbol* two_above = above - cells_.cols();
      for (std::size_t sample = 0; sample < samples_; ++sample, ++here, ++above, ++two_above) {
        *here =
            model.code(coder, *here, {here[-1], *above, above[1], above[-1], here[-2], *two_above});
      }
    }
  }

 private:
  std::size_t lines_;
  std::size_t samples_;
  Matrix<Symbol> cells_;
};

}  // namespace

std::string encode_labels(MatrixView<const Label> labels) {
  check_tile_size(labels.rows, labels.cols);
  SymbolGrid grid(labels.rows, labels.cols);
  Symbol used_bits = 0;
  for (std::size_t line = 0; line < labels.rows; ++line) {
    Symbol* symbols = grid.row(line);
    for (std::size_t sample = 0; sample < labels.cols; ++sample) {
      symbols[sample] = static_cast<Symbol>(labels(line, sample) + 1);
      used_bits |= symbols[sample];
    }
  }
  const unsigned bits = std::bit_width(used_bits);
  std::string bytes(1, static_cast<char>(bits));
  BinaryEncoder encoder(bytes);
  grid.code(encoder, bits);
  encoder.finish();
  return bytes;
}

Matrix<Label> decode_labels(std::string_view bytes, std::size_t lines, std::size_t samples) {
  check_tile_size(lines, samples);
  kernels::require(!bytes.empty() && static_cast<std::uint8_t>(bytes.front()) <= kSymbolBits,
                   "the tile's labels are in an unknown coding");
  SymbolGrid grid(lines, samples);
  BinaryDecoder decoder(bytes.substr(1));
  grid.code(decoder, static_cast<unsigned>(bytes.front()));
  kernels::require(decoder.used_all(), "the tile's labels do not fit its ", lines, " lines of ",
                   samples, " samples");

  Matrix<Label> labels(lines, samples);
  for (std::size_t line = 0; line < lines; ++line) {
    std::transform(grid.row(line), grid.row(line) + samples, labels.row(line),
                   [](Symbol symbol) { return static_cast<Label>(symbol - 1); });
  }
  return labels;
}

}  // namespace swathe::firmware
