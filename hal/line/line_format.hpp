#pragma once

#include <cstddef>

namespace swathe::hal {

/// How one value is stored, in the host's byte order.
enum class SampleType {
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  // Cameras pack two values of 12 bits into bytes b0 b1 b2, running on across a line's rows.
  mono12p,       ///< b0 + 256 (b1 & 15), then 16 b2 + (b1 >> 4).
  mono12packed,  ///< 16 b0 + (b1 & 15), then 16 b2 + (b1 >> 4).
};

enum class Orientation {
  band_rows,   ///< Each band's samples lie together, as in BIL.
  pixel_rows,  ///< Each pixel's bands lie together, as in BIP.
};

constexpr bool is_packed(SampleType type) {
  return type == SampleType::mono12p || type == SampleType::mono12packed;
}

/// For a packed type, the size once unpacked.
constexpr std::size_t sample_bytes(SampleType type) {
  switch (type) {
    case SampleType::uint8:
      return 1;
    case SampleType::int16:
    case SampleType::uint16:
    case SampleType::mono12p:
    case SampleType::mono12packed:
      return 2;
    case SampleType::int32:
    case SampleType::uint32:
    case SampleType::float32:
      return 4;
    default:
      return 8;
  }
}

/// The layout of one line's raw bytes.
struct LineFormat {
  std::size_t samples = 0;
  std::size_t bands = 0;
  SampleType type = SampleType::uint16;
  Orientation orientation = Orientation::band_rows;

  std::size_t values() const { return samples * bands; }
  std::size_t line_bytes() const {
    return is_packed(type) ? (3 * values() + 1) / 2 : values() * sample_bytes(type);
  }
  bool operator==(const LineFormat&) const = default;
};

}  // namespace swathe::hal
