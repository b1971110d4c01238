#include "firmware/wire/ccsds123_codec.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <vector>

#include "hal/formats/samples.hpp"
#include "kernels/compress/decode.hpp"
#include "kernels/compress/encode.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

namespace ccsds123 = kernels::ccsds123;

ccsds123::Header ccsds123_header(const hal::LineFormat& format, std::size_t lines,
                                 double max_error) {
  using enum hal::SampleType;
  const bool is_signed = format.type == int16 || format.type == int32;
  kernels::require(
      is_signed || format.type == uint8 || format.type == uint16 || format.type == uint32,
      "the values are ", hal::to_string(format.type),
      "; CCSDS 123 holds only integers of up to 32 bits");
  const bool has_pixel_rows = format.orientation == hal::Orientation::pixel_rows;
  ccsds123::Header header{.samples = format.samples,
                          .lines = lines,
                          .bands = format.bands,
                          .is_signed = is_signed,
                          .bits = static_cast<int>(8 * hal::sample_bytes(format.type)),
                          .interleave_depth = has_pixel_rows ? format.bands : 1};
  if (header.bits > 16) header.register_bits = 64;
  if (format.samples == 1) {
    header.is_reduced = true;
    header.local_sum = ccsds123::LocalSum::wide_column;
  }
  const int largest_limit = (1 << std::min(header.bits - 1, 16)) - 1;
  const auto limit = static_cast<unsigned>(std::clamp<double>(max_error, 0, largest_limit));
  header.absolute = {static_cast<int>(std::bit_width(limit)), static_cast<int>(limit)};
  check(header);
  return header;
}

hal::LineFormat format_of(const ccsds123::Header& header) {
  using enum hal::SampleType;
  hal::LineFormat format{header.samples, header.bands, header.is_signed ? int16 : uint16};
  if (header.bits > 16) format.type = header.is_signed ? int32 : uint32;
  if (header.bits <= 8 && !header.is_signed) format.type = uint8;
  if (header.bands > 1 && header.interleave_depth == header.bands)
    format.orientation = hal::Orientation::pixel_rows;
  return format;
}

ccsds123::Layout layout_of(const hal::LineFormat& format) {
  return {hal::sample_bytes(format.type), format.orientation == hal::Orientation::pixel_rows};
}

bool is_near_no_data(const hal::LineFormat& format, std::span<const std::byte> lines,
                     const CubeCoding& coding) {
  if (!coding.no_data || coding.max_error < 1) return false;
  const auto is_near = [&](double value) {
    return std::abs(value - *coding.no_data) <= coding.max_error;
  };
  std::vector<double> values(format.values());
  for (std::size_t at = 0; at < lines.size(); at += format.line_bytes()) {
    hal::decode_line(format, lines.subspan(at, format.line_bytes()), {}, values);
    if (std::ranges::any_of(values, is_near)) return true;
  }
  return false;
}

std::string encode_ccsds123(const hal::LineFormat& format, std::span<const std::byte> lines,
                            const CubeCoding& coding) {
  const double max_error = is_near_no_data(format, lines, coding) ? 0 : coding.max_error;
  kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  return ccsds123::encode(exec,
                          ccsds123_header(format, lines.size() / format.line_bytes(), max_error),
                          layout_of(format), lines);
}

std::size_t encode_ccsds123_bytes(const hal::LineFormat& format, std::size_t values) {
  const kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  ccsds123::Header header{
      .lines = ccsds123::kMostExtent, .bands = format.bands, .absolute = {1, 1}};
  // The encoder works on one wide line at a time, or on as many narrow ones as fill its step.
  std::size_t encoder_bytes = 0;
  for (const std::size_t samples : {format.samples, std::min<std::size_t>(format.samples, 8)}) {
    header.samples = samples;
    encoder_bytes =
        std::max(encoder_bytes, ccsds123::Encoder::memory_bytes(exec, header, layout_of(format)));
  }
  // Noise does not shrink, and a growing string may reserve twice its length.
  return encoder_bytes + 2 * values * hal::sample_bytes(format.type);
}

DecodedCube decode_ccsds123(std::string_view stream) {
  ccsds123::Decoder decoder(ccsds123::source_of(stream));
  DecodedCube cube{format_of(decoder.header()), decoder.header().lines};
  kernels::require(cube.lines * cube.format.values() <= kMostCodedValues, "the stream has ",
                   cube.lines * cube.format.values(), " values; the limit is ", kMostCodedValues);
  const std::size_t line_bytes = cube.format.line_bytes();
  cube.bytes.resize(cube.lines * line_bytes);
  for (std::size_t line = 0; line < cube.lines; ++line) {
    decoder.read_line(layout_of(cube.format),
                      std::span(cube.bytes).subspan(line * line_bytes, line_bytes));
  }
  return cube;
}

DecodedCube decode_pixels(const PixelPiece& piece) {
  if (piece.ccsds123.empty()) return decode_cube(piece.cube);
  DecodedCube cube = decode_ccsds123(piece.ccsds123);
  // Near-lossless coding leaves their zeros only nearly zero.
  const std::size_t line_bytes = cube.format.line_bytes();
  for (const std::uint32_t line :
       std::set(piece.missing_lines.begin(), piece.missing_lines.end())) {
    if (line < cube.lines) std::fill_n(&cube.bytes[line * line_bytes], line_bytes, std::byte{});
  }
  return cube;
}

}  // namespace swathe::firmware
