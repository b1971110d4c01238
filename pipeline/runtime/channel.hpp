#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>

/// A channel is a named matrix that one stage writes and later ones read.
namespace swathe::pipeline {

/// Lines that a stage needs before its tile, and again after it.
struct Halo {
  static constexpr std::size_t kMostLines = 256;

  std::size_t lines = 0;
};

/// A channel's size, for tiles of any length.
struct Shape {
  /// What there is one row for. A pool is a group of pixels that is classified as one.
  enum class Rows { pixels, lines, pools, fixed };
  /// As a size that a reader asks for, it matches any.
  static constexpr std::size_t kAny = 0;

  Rows per = Rows::pixels;
  std::size_t cols = 1;
  std::size_t count = 0;  ///< The most pools, or the fixed number of rows.

  static Shape pixels(std::size_t cols = 1) { return {Rows::pixels, cols}; }
  static Shape lines(std::size_t cols) { return {Rows::lines, cols}; }
  static Shape pools(std::size_t most, std::size_t cols) { return {Rows::pools, cols, most}; }
  static Shape fixed(std::size_t rows, std::size_t cols) { return {Rows::fixed, cols, rows}; }

  Shape with_cols(std::size_t other) const { return {per, other, count}; }
  /// Whether its rows follow the tile's lines, so that it can have a halo.
  bool follows_lines() const { return per == Rows::pixels || per == Rows::lines; }
  std::size_t rows(std::size_t tile_lines, std::size_t samples) const {
    if (per == Rows::pixels) return tile_lines * samples;
    return per == Rows::lines ? tile_lines : count;
  }
};

struct ElementType {
  std::string_view name;
  std::size_t bytes = 0;

  template <class T>
  static ElementType of() {
    if (!std::is_arithmetic_v<T> || sizeof(T) > 8) return {typeid(T).name(), sizeof(T)};
    constexpr std::array kSigned{"int8", "int16", "int32", "int64"};
    constexpr std::array kUnsigned{"uint8", "uint16", "uint32", "uint64"};
    if (std::is_floating_point_v<T>) return {sizeof(T) == 4 ? "float" : "double", sizeof(T)};
    return {(std::is_signed_v<T> ? kSigned : kUnsigned).at(std::countr_zero(sizeof(T))), sizeof(T)};
  }
};

/// A stage's handle on a channel, which a TileView turns into memory.
template <class T>
class Port {
 public:
  static constexpr std::size_t kAbsent = SIZE_MAX;

  Port() = default;
  Port(std::size_t index, Shape shape) : index_(index), shape_(shape) {}

  std::size_t index() const { return index_; }
  const Shape& shape() const { return shape_; }
  bool is_present() const { return index_ != kAbsent; }

 private:
  std::size_t index_ = kAbsent;
  Shape shape_;
};

template <class T>
using Input = Port<const T>;
template <class T>
using Output = Port<T>;

/// The planner's record of one channel.
struct Channel {
  enum class Kind {
    tile,      ///< Lies in the chain's memory, at `offset`.
    state,     ///< Lasts from one tile to the next, at an address that the processor sets.
    external,  ///< Its writer sets the address for each tile.
    alias,     ///< Another name for the channel at `origin`.
    constant,  ///< One value of any type, in host memory.
  };

  std::string name;
  Kind kind = Kind::tile;
  ElementType type = {};
  Shape shape = {};
  std::size_t halo_lines = 0;  ///< With which it is written.
  std::size_t offset = 0;
  std::size_t origin = 0;
  std::shared_ptr<void> constant = {};
  std::byte* address = nullptr;
};

/// The latest channel of this name, and not an alias of it. Null if there is none.
inline const Channel* find_channel(std::span<const Channel> channels, std::string_view name) {
  const auto named = std::ranges::find(std::views::reverse(channels), name, &Channel::name);
  return name.empty() || named == channels.rend() ? nullptr : &channels[named->origin];
}

}  // namespace swathe::pipeline
