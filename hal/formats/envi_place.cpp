#include "hal/formats/envi_place.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "hal/formats/map_info.hpp"
#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr const char* kTransformField = "swathe transform";
constexpr const char* kTransformSizeField = "swathe transform size";
constexpr const char* kProjectionField = "swathe projection";
constexpr const char* kLinePartField = "swathe part of line";

std::string format_numbers(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers)
    text.append(text.empty() ? "" : ", ").append(format_number(number));
  return text;
}

std::vector<double> raster_size(const CubeHeader& header) {
  return {static_cast<double>(header.format.samples), static_cast<double>(header.lines)};
}

std::string xml_attribute(std::string_view name, std::string_view value) {
  std::string text = std::string(" ").append(name).append("=\"");
  for (const char letter : printable(value)) {
    if (std::string_view("\"&<>").find(letter) == std::string_view::npos) {
      text += letter;
    } else {
      text.append("&#").append(std::to_string(int{letter})).append(";");
    }
  }
  return text + '"';
}

void take_transform(EnviFields& fields, CubeFile& cube) {
  const auto text = fields.take(kTransformField);
  const auto size = parse_number_list(fields.take(kTransformSizeField).value_or(""));
  const std::string projection = fields.take(kProjectionField).value_or("");
  Georeference& stated = cube.header.georeference;
  // Map info beside it is from a program that has placed the raster since.
  if (!text || !stated.map_info.empty()) return;

  Place place{.system = {stated.coordinate_system, projection, stated.projection_info}};
  const auto terms = parse_number_list(*text);
  const bool has_six = terms && terms->size() == place.transform.terms.size();
  if (has_six) std::ranges::copy(*terms, place.transform.terms.begin());
  if (!has_six || !place.transform.is_invertible()) {
    cube.warnings.push_back(std::string(kTransformField) + " is left out: " + in_quotes(*text) +
                            " is not the six numbers of a grid");
  } else if (size != raster_size(cube.header)) {
    // A program that crops a raster may copy the fields that it does not know.
    cube.warnings.push_back(std::string(kTransformField) +
                            " is left out: it was written for a raster of another size");
  } else {
    stated = georeference_of(place);
  }
}

LinePart parse_line_part(const std::string& text) {
  const auto shares = parse_number_list(text).value_or(std::vector<double>{});
  if (shares.size() == 2 && LinePart{shares[0], shares[1]}.is_valid())
    return {shares[0], shares[1]};
  throw std::invalid_argument(std::string(kLinePartField) + " is " + in_quotes(text) +
                              "; it must be two rising numbers from 0 to 1");
}

}  // namespace

void take_georeference(EnviFields& fields, CubeFile& cube) {
  Georeference& stated = cube.header.georeference;
  stated = {fields.take("map info").value_or(""),
            fields.take("coordinate system string").value_or(""),
            fields.take("projection info").value_or("")};
  if (const auto warning = map_info_warning(stated)) cube.warnings.push_back(*warning);
  take_transform(fields, cube);
  if (const auto part = fields.take(kLinePartField)) stated.part = parse_line_part(*part);
}

std::map<std::string, std::string> georeference_fields(const CubeHeader& header) {
  const Georeference stated = portable(header.georeference);
  const std::string part =
      stated.part.is_whole() ? "" : format_numbers(std::array{stated.part.begin, stated.part.end});
  if (!stated.place) {
    return {{"map info", stated.map_info},
            {"coordinate system string", stated.coordinate_system},
            {"projection info", stated.projection_info},
            {kLinePartField, part}};
  }
  const auto& [transform, system] = *stated.place;
  return {{kTransformField, format_numbers(transform.terms)},
          {kTransformSizeField, format_numbers(raster_size(header))},
          {kProjectionField, system.projection},
          {"coordinate system string", system.wkt},
          {"projection info", system.projection_info},
          {kLinePartField, part}};
}

std::filesystem::path gdal_sidecar(const std::filesystem::path& raster) {
  return raster.string() + ".aux.xml";
}

// GDAL's ENVI driver ignores a sidecar's transform, but takes its ground control points. Those of
// the four corners give the same transform.
void write_gdal_sidecar(const std::filesystem::path& data, const CubeHeader& header) {
  const std::optional<Place> place = portable(header.georeference).place;
  if (!place) return;
  const std::vector<double> size = raster_size(header);
  std::string text = "<PAMDataset>\n  <GCPList" +
                     xml_attribute("Projection", definition_of(place->system)) + ">\n";
  for (const Point corner : {Point{0, 0}, {size[0], 0}, {size[0], size[1]}, {0, size[1]}}) {
    const Point on_map = place->transform(corner);
    text += "    <GCP" + xml_attribute("Pixel", format_number(corner.x)) +
            xml_attribute("Line", format_number(corner.y)) +
            xml_attribute("X", format_number(on_map.x)) +
            xml_attribute("Y", format_number(on_map.y)) + "/>\n";
  }
  write_file(gdal_sidecar(data), text + "  </GCPList>\n</PAMDataset>\n");
}

}  // namespace swathe::hal
