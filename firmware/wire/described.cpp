#include "firmware/wire/described.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/cube_codec.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

using kernels::require;

void check_product_name(std::string_view name) {
  constexpr std::size_t kMostBytes = 32;
  constexpr auto kTaken = std::to_array<std::string_view>(
      {"alert", "alerts", "classes", "confidence", "log", "pixels", "preview", "preview_codebook",
       "raw", "regions", "regions_codebook", "track"});
  require(!name.empty() && name.size() <= kMostBytes && name[0] >= 'a' &&
              name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == name.npos,
          "a product is named ", hal::in_quotes(name), "; the name must be up to ", kMostBytes,
          " of a-z, 0-9, '-' and '_', beginning with a letter");
  require(std::ranges::count(kTaken, name) == 0, "a product cannot be named ", hal::in_quotes(name),
          ", which a station's folder already uses");
}

void check_raster_info(const RasterInfo& info) {
  constexpr std::size_t kMostUnitBytes = 32;
  constexpr std::size_t kMostStops = 256;
  constexpr double kLargest = kernels::kLargestValue;
  check_product_name(info.name);
  require(info.scale >= 0 && info.scale <= kLargest, "the scale of ", info.name,
          " is not a number from 0 to 1e15");
  require(info.unit.size() <= kMostUnitBytes && info.legend.size() < kernels::kUnknown &&
              info.ramp.size() <= kMostStops,
          "the raster ", info.name, " may have a unit of ", kMostUnitBytes, " bytes, ",
          kernels::kUnknown - 1, " classes and ", kMostStops, " stops in its ramp");
  require(info.type != RasterInfo::Type::float32 || info.ramp.size() >= 2, "the raster ", info.name,
          " needs a colour ramp of two stops or more");
  for (std::size_t i = 0; i < info.ramp.size(); ++i) {
    const double value = info.ramp[i].value;
    require(std::abs(value) <= kLargest && (i == 0 || value > info.ramp[i - 1].value),
            "the ramp of ", info.name, " must ascend, within -1e15 and 1e15");
  }
}

// The cube's coder predicts each band from those before it, so as bands the lines predict each
// other.
std::string encode_floats(kernels::MatrixView<const float> values, double scale) {
  return encode_cube(
      {values.cols, values.rows, hal::SampleType::float32, hal::Orientation::band_rows},
      std::as_bytes(values.flat()), {scale / 2});
}

kernels::Matrix<float> decode_floats(std::string_view bytes, std::size_t lines,
                                     std::size_t samples) {
  const DecodedCube cube = decode_cube(bytes);
  const hal::LineFormat format{samples, lines, hal::SampleType::float32,
                               hal::Orientation::band_rows};
  require(cube.format == format && cube.lines == 1, "the raster's values do not fit its size");
  kernels::Matrix<float> values(lines, samples);
  std::ranges::copy(cube.bytes, std::as_writable_bytes(values.flat()).begin());
  return values;
}

kernels::Matrix<float> decode_floats(const RasterTile& tile) {
  const kernels::Matrix<float> binned =
      decode_floats(tile.values, kernels::divide_up(tile.lines, tile.bin),
                    kernels::divide_up(tile.samples, tile.bin));
  kernels::Matrix<float> values(tile.lines, tile.samples);
  for (std::size_t line = 0; line < tile.lines; ++line) {
    for (std::size_t sample = 0; sample < tile.samples; ++sample)
      values(line, sample) = binned(line / tile.bin, sample / tile.bin);
  }
  return values;
}

}  // namespace swathe::firmware
