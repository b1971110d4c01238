#include "hal/formats/cube_header.hpp"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

void require_size(const std::string& name, std::size_t value, std::size_t limit) {
  if (value >= 1 && value <= limit) return;
  throw std::invalid_argument(name + " is " + std::to_string(value) + "; it must be from 1 to " +
                              std::to_string(limit));
}

double rotation_rad(const std::vector<std::string_view>& map_info) {
  for (const std::string_view item : map_info) {
    const auto sides = split(item, "=");
    if (sides.size() == 2 && lower_case(sides[0]) == "rotation") {
      return parse_number(sides[1]).value_or(0) * std::numbers::pi / 180;
    }
  }
  return 0;
}

/// Map info is "projection, x, y, easting, northing, width, height, ...": pixel (x, y) lies at
/// that place. The place is moved and not the pixel, since readers disagree about a rotated image
/// whose tie point is not its corner. Map info that cannot be understood is dropped.
std::string moved_map_info(const std::string& map_info, double lines, double samples) {
  const auto items = split(map_info, ",");
  if (items.size() < 7) return {};
  const auto number = [&](std::size_t i) { return parse_number(items[i]).value_or(NAN); };
  const double angle = rotation_rad(items);
  const double right = samples * number(5);
  const double down = lines * number(6);
  const double easting = number(3) + right * std::cos(angle) + down * std::sin(angle);
  const double northing = number(4) + right * std::sin(angle) - down * std::cos(angle);
  if (!std::isfinite(easting + northing)) return {};

  std::vector<std::string> moved(items.begin(), items.end());
  moved[3] = format_number(easting);
  moved[4] = format_number(northing);
  std::string text = moved[0];
  for (std::size_t i = 1; i < moved.size(); ++i) text += ", " + moved[i];
  return text;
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
  header.lines = crop.lines;
  header.format.samples = crop.samples;
  if (crop.line == 0 && crop.sample == 0) return header;

  std::string& map_info = header.georeference.map_info;
  map_info =
      moved_map_info(map_info, static_cast<double>(crop.line), static_cast<double>(crop.sample));
  // These count pixels from the old corner.
  for (const char* key : {"x start", "y start", "geo points", "rpc info"}) {
    header.other_fields.erase(key);
  }
  return header;
}

}  // namespace swathe::hal
