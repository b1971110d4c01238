#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/views.hpp"
#include "kernels/spectral/raw_lines.hpp"

namespace swathe::pipeline {

using kernels::kNoData;
using kernels::kUnknown;
using kernels::Label;

inline constexpr std::size_t kDefaultTileLines = 64;

/// What every tile of a flight has in common.
struct TileFormat {
  hal::LineFormat line;
  std::size_t lines = kDefaultTileLines;  ///< Of a full tile; the last one may have fewer.
  std::optional<double> no_data = {};     ///< The stored value that marks a missing sample.
  std::size_t halo_lines = 0;  ///< That travel with a tile, before it and again after it.

  std::size_t pixels() const { return lines * line.samples; }
  std::size_t bytes() const { return lines * line.line_bytes(); }
  /// The first line that a tile needs, given its own first.
  std::uint64_t halo_start(std::uint64_t first) const {
    return first > halo_lines ? first - halo_lines : 0;
  }
  std::size_t lines_with_halo() const { return lines + 2 * halo_lines; }
  std::size_t bytes_with_halo() const { return lines_with_halo() * line.line_bytes(); }
};

/// Consecutive lines of the full swath, as the sensor gave them.
struct Tile {
  TileFormat format;
  std::span<const hal::LineInfo> lines;  ///< One at least. A lost line is here too, as not valid.
  std::span<const std::byte> bytes;      ///< Pinned memory lets the upload overlap other work.
  /// So many more lines lie in memory before `lines` and `bytes`, and as many after them. Those
  /// that the flight does not have are not valid.
  std::size_t halo_lines = 0;

  /// The tile of `lines` lines amid its halo, which begins where these two spans do.
  static Tile amid(const TileFormat& format, std::span<const hal::LineInfo> all_lines,
                   std::span<const std::byte> all_bytes, std::size_t lines, std::size_t halo_lines);

  std::size_t valid_lines() const;

  /// The tile with `count` lines of its halo on either side, as one without a halo.
  Tile widened(std::size_t count) const;
};

/// The kernels' view of a sensor's lines, wherever `bytes`, `valid_lines` and `gains` lie.
kernels::RawLines raw_lines(const TileFormat& format, std::size_t lines, const std::byte* bytes,
                            const std::uint8_t* valid_lines);
kernels::RawLines raw_lines(const TileFormat& format, std::size_t lines, const std::byte* bytes,
                            const std::uint8_t* valid_lines, const float* gains);

/// Fills `room` with what brings each line to the sensor's usual exposure. Null if all have that.
const float* line_gains(std::span<const hal::LineInfo> lines, std::span<float> room);

kernels::RawLines some_lines(kernels::RawLines raw, std::size_t first, std::size_t count);

}  // namespace swathe::pipeline
