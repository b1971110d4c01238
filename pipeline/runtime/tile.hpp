#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "hal/sensor/line_sensor.hpp"
#include "kernels/core/views.hpp"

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

  std::size_t pixels() const { return lines * line.samples; }
  std::size_t bytes() const { return lines * line.line_bytes(); }
};

/// Consecutive lines of the full swath, as the sensor gave them.
struct Tile {
  TileFormat format;
  std::span<const hal::LineInfo> lines;  ///< One at least. A lost line is here too, as not valid.
  std::span<const std::byte> bytes;      ///< Pinned memory lets the upload overlap other work.
};

}  // namespace swathe::pipeline
