#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "pipeline/runtime/channel.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// One tile on its way through a chain.
struct TileState {
  std::vector<Channel> channels = {};
  kernels::RawLines raw = {};  ///< With the halo.
  std::size_t halo_lines = 0;  ///< That the tile came with.
  std::size_t pools = SIZE_MAX;
};

/// What a running stage sees of a tile. Every view covers the same lines: the tile's own, and the
/// stage's halo before and after them.
class TileView {
 public:
  TileView(TileState& tile, std::size_t halo_lines)
      : tile_(&tile), halo_lines_(std::min(halo_lines, tile.halo_lines)) {}

  std::size_t halo_lines() const { return halo_lines_; }
  std::size_t lines() const { return tile_->raw.lines - 2 * (tile_->halo_lines - halo_lines_); }
  std::size_t samples() const { return tile_->raw.samples; }
  std::size_t pixels() const { return lines() * samples(); }
  kernels::RawLines raw() const {
    return some_lines(tile_->raw, tile_->halo_lines - halo_lines_, lines());
  }

  /// In the executor's memory. Empty for a port that is not present.
  template <class T>
  kernels::MatrixView<T> operator[](const Port<T>& port) const {
    if (!port.is_present()) return {};
    const kernels::MatrixView<std::byte> bytes = bytes_of(tile_->channels[port.index()]);
    return {reinterpret_cast<T*>(bytes.data), bytes.rows, bytes.cols / sizeof(T)};
  }

  kernels::MatrixView<std::byte> bytes_of(const Channel& channel) const {
    const Shape& shape = channel.shape;
    const kernels::MatrixView<std::byte> all{channel.address, shape.count,
                                             shape.cols * channel.type.bytes};
    if (shape.per == Shape::Rows::pools) return all.slice(0, std::min(all.rows, tile_->pools));
    if (shape.per == Shape::Rows::fixed) return all;
    const std::size_t unseen = std::min(channel.halo_lines, tile_->halo_lines) - halo_lines_;
    return all.slice(shape.rows(unseen, samples()), shape.rows(lines(), samples()));
  }

  kernels::ImageView image(const Input<float>& pixels, const Input<std::uint8_t>& mask) const {
    return {(*this)[pixels], lines(), samples(), (*this)[mask].flat()};
  }

  /// From now on, channels of pools have only this many rows.
  void set_pools(std::size_t count) const { tile_->pools = count; }

  /// For a stage that must say where its external channels lie.
  TileState& state() const { return *tile_; }

 private:
  TileState* tile_;
  std::size_t halo_lines_;
};

}  // namespace swathe::pipeline
