#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace swathe::kernels {

enum class RawType {
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  mono12p,       ///< Two values in three bytes, low bits first.
  mono12packed,  ///< The same, with each value's high bits in a byte of their own.
};

/// A sensor's lines, untouched.
///
/// A pixel has no data if its line is not valid, if any of its values is not usable, or if any is
/// the `no_data` value. Zero is also a real reading, so a `no_data` of 0 must fill every band.
struct RawLines {
  const std::byte* bytes = nullptr;
  RawType type = RawType::float32;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t bands = 0;
  bool band_rows = false;                     ///< Each band's samples lie together, as in BIL.
  const std::uint8_t* valid_lines = nullptr;  ///< One a line; null if all are valid.
  std::optional<float> no_data = {};
  /// One a line, which multiplies its values above the dark level; null if all are 1.
  const float* line_gains = nullptr;
};

}  // namespace swathe::kernels
