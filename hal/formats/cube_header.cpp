#include "hal/formats/cube_header.hpp"

#include <stdexcept>

#include "hal/formats/capture_fields.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

void require_size(const std::string& name, std::size_t value, std::size_t limit) {
  if (value >= 1 && value <= limit) return;
  throw std::invalid_argument(name + " is " + std::to_string(value) + "; it must be from 1 to " +
                              std::to_string(limit));
}

}  // namespace

std::optional<Crop> parse_crop(std::string_view text) {
  std::vector<std::size_t> values;
  for (const std::string_view part : split(text, ",")) {
    const auto value = parse_count(part);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  if (values.size() != 4 || values[2] == 0 || values[3] == 0) return std::nullopt;
  return Crop{values[0], values[1], values[2], values[3]};
}

std::string to_string(const Crop& crop) {
  return std::to_string(crop.line) + "," + std::to_string(crop.sample) + "," +
         std::to_string(crop.lines) + "," + std::to_string(crop.samples);
}

void require_within_limits(const CubeHeader& header) {
  require_size("lines", header.lines, kMostLines);
  require_size("samples", header.format.samples, kMostSamples);
  require_size("bands", header.format.bands, kMostBands);
  require_size("the size of a line in bytes", header.format.line_bytes(), kMostLineBytes);
}

CubeHeader cropped(CubeHeader header, const Crop& crop) {
  const auto fits = [](std::size_t first, std::size_t count, std::size_t size) {
    return count >= 1 && first < size && count <= size - first;
  };
  if (!fits(crop.line, crop.lines, header.lines) ||
      !fits(crop.sample, crop.samples, header.format.samples)) {
    throw std::invalid_argument("the crop " + to_string(crop) + " does not lie within its " +
                                std::to_string(header.lines) + " lines and " +
                                std::to_string(header.format.samples) + " samples");
  }
  LinePart& part = header.georeference.part;
  const auto at = [&](std::size_t sample) {
    return part.at(static_cast<double>(sample) / static_cast<double>(header.format.samples));
  };
  part = {at(crop.sample), at(crop.sample + crop.samples)};
  header.lines = crop.lines;
  header.format.samples = crop.samples;
  move_first_dark_line(header, crop.line);
  if (crop.line == 0 && crop.sample == 0) return header;

  const Affine shift{
      {static_cast<double>(crop.sample), 1, 0, static_cast<double>(crop.line), 0, 1}};
  header.georeference = regridded(header.georeference, shift);
  // These count pixels from the old corner.
  for (const char* key : {"x start", "y start", "geo points", "rpc info"}) {
    header.other_fields.erase(key);
  }
  return header;
}

}  // namespace swathe::hal
