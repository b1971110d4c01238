#pragma once

#include <cstddef>

namespace swathe::hal {

/// How one value is stored, in the host's byte order.
enum class SampleType { uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

enum class Orientation {
  band_rows,   ///< Each band's samples lie together, as in BIL.
  pixel_rows,  ///< Each pixel's bands lie together, as in BIP.
};

constexpr std::size_t sample_bytes(SampleType type) {
  switch (type) {
    case SampleType::uint8:
      return 1;
    case SampleType::int16:
    case SampleType::uint16:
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

  std::size_t line_bytes() const { return samples * bands * sample_bytes(type); }
  bool operator==(const LineFormat&) const = default;
};

}  // namespace swathe::hal
