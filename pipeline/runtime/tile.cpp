#include "pipeline/runtime/tile.hpp"

#include <algorithm>
#include <stdexcept>

namespace swathe::pipeline {
namespace {

kernels::RawType raw_type(hal::SampleType type) {
  using hal::SampleType;
  using kernels::RawType;
  switch (type) {
    case SampleType::uint8:
      return RawType::uint8;
    case SampleType::int16:
      return RawType::int16;
    case SampleType::uint16:
      return RawType::uint16;
    case SampleType::int32:
      return RawType::int32;
    case SampleType::uint32:
      return RawType::uint32;
    case SampleType::int64:
      return RawType::int64;
    case SampleType::uint64:
      return RawType::uint64;
    case SampleType::float32:
      return RawType::float32;
    case SampleType::float64:
      return RawType::float64;
    case SampleType::mono12p:
      return RawType::mono12p;
    case SampleType::mono12packed:
      return RawType::mono12packed;
  }
  throw std::logic_error("a sample type has no raw type");
}

std::size_t line_bytes(const kernels::RawLines& raw) {
  hal::LineFormat format{raw.samples, raw.bands, hal::SampleType::uint8};
  while (raw_type(format.type) != raw.type)
    format.type = static_cast<hal::SampleType>(static_cast<int>(format.type) + 1);
  return format.line_bytes();
}

}  // namespace

Tile Tile::amid(const TileFormat& format, std::span<const hal::LineInfo> all_lines,
                std::span<const std::byte> all_bytes, std::size_t lines, std::size_t halo_lines) {
  const std::size_t line_bytes = format.line.line_bytes();
  return {format, all_lines.subspan(halo_lines, lines),
          all_bytes.subspan(halo_lines * line_bytes, lines * line_bytes), halo_lines};
}

std::size_t Tile::valid_lines() const {
  return std::ranges::count(lines, true, &hal::LineInfo::valid);
}

Tile Tile::widened(std::size_t count) const {
  if (count > halo_lines) throw std::logic_error("the tile's halo is not that deep");
  const std::size_t line_bytes = format.line.line_bytes();
  const std::size_t all = lines.size() + 2 * count;
  return {
      format, {lines.data() - count, all}, {bytes.data() - count * line_bytes, all * line_bytes}};
}

kernels::RawLines raw_lines(const TileFormat& format, std::size_t lines, const std::byte* bytes,
                            const std::uint8_t* valid_lines) {
  return raw_lines(format, lines, bytes, valid_lines, nullptr);
}

kernels::RawLines raw_lines(const TileFormat& format, std::size_t lines, const std::byte* bytes,
                            const std::uint8_t* valid_lines, const float* gains) {
  kernels::RawLines raw{.bytes = bytes,
                        .type = raw_type(format.line.type),
                        .lines = lines,
                        .samples = format.line.samples,
                        .bands = format.line.bands,
                        .band_rows = format.line.orientation == hal::Orientation::band_rows,
                        .valid_lines = valid_lines,
                        .line_gains = gains};
  if (format.no_data) raw.no_data = static_cast<float>(*format.no_data);
  return raw;
}

const float* line_gains(std::span<const hal::LineInfo> lines, std::span<float> room) {
  const auto gain_of = [](const hal::LineInfo& line) {
    return line.valid ? 1 / line.relative_exposure : 1;
  };
  if (std::ranges::count(lines, 1.0F, gain_of) == std::ssize(lines)) return nullptr;
  std::ranges::transform(lines, room.begin(), gain_of);
  return room.data();
}

kernels::RawLines some_lines(kernels::RawLines raw, std::size_t first, std::size_t count) {
  raw.bytes += first * line_bytes(raw);
  if (raw.valid_lines != nullptr) raw.valid_lines += first;
  if (raw.line_gains != nullptr) raw.line_gains += first;
  raw.lines = count;
  return raw;
}

}  // namespace swathe::pipeline
