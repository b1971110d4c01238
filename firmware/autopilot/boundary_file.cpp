#include "firmware/autopilot/boundary_file.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::require;
using nlohmann::json;
using Polygons = std::vector<Boundary::Polygon>;

constexpr std::size_t kMostBoundaryBytes = std::size_t{4} << 20U;
constexpr std::size_t kMostCorners = 50'000;
constexpr int kMostJsonDepth = 16;

enum class Order { longitude_first, latitude_first };

Coordinates corner_of(double first, double second, Order order) {
  const Coordinates corner =
      order == Order::latitude_first ? Coordinates{first, second} : Coordinates{second, first};
  require(std::abs(corner.latitude_deg) <= 90 && std::abs(corner.longitude_deg) <= 180,
          "it has the corner ", hal::format_number(first), ", ", hal::format_number(second),
          ", which is no ",
          order == Order::latitude_first ? "latitude and longitude" : "longitude and latitude",
          " in degrees; save it in WGS 84 (EPSG:4326)");
  return corner;
}

Coordinates corner_in_text(std::string_view text, std::string_view separators, Order order) {
  std::vector<std::string_view> parts = hal::split(text, separators);
  std::erase(parts, "");
  const bool has_count = parts.size() == 2 || parts.size() == 3;
  const auto first = has_count ? hal::parse_number(parts[0]) : std::nullopt;
  const auto second = has_count ? hal::parse_number(parts[1]) : std::nullopt;
  require(first && second, "it has ", hal::in_quotes(text), " where a corner should be");
  return corner_of(first.value_or(0), second.value_or(0), order);
}

const json& array_in(const json& value) {
  require(value.is_array(), "a polygon's corners are not a list");
  return value;
}

Boundary::Ring ring_in_json(const json& corners, Order order) {
  Boundary::Ring ring;
  for (const json& corner : array_in(corners)) {
    require(
        corner.is_array() && corner.size() >= 2 && corner[0].is_number() && corner[1].is_number(),
        "a polygon's corner is not a pair of numbers");
    ring.push_back(corner_of(corner[0].get<double>(), corner[1].get<double>(), order));
  }
  return ring;
}

void add_geojson_polygon(const json& rings, Polygons& polygons) {
  if (array_in(rings).empty()) return;
  Boundary::Polygon& polygon = polygons.emplace_back();
  for (const json& ring : rings) polygon.push_back(ring_in_json(ring, Order::longitude_first));
}

/// A plan's geofence is left out, since it says where the vehicle may fly and not what to survey.
void collect_json_polygons(const json& value, int depth, Polygons& polygons) {
  require(depth <= kMostJsonDepth, "it is nested more than ", kMostJsonDepth, " deep");
  if (value.is_array()) {
    for (const json& item : value) collect_json_polygons(item, depth + 1, polygons);
  }
  if (!value.is_object()) return;
  const auto is = [&](const char* key, const char* text) {
    return value.contains(key) && value[key] == text;
  };
  if (is("type", "Polygon")) add_geojson_polygon(value.at("coordinates"), polygons);
  if (is("type", "MultiPolygon")) {
    for (const json& rings : array_in(value.at("coordinates")))
      add_geojson_polygon(rings, polygons);
  }
  if (is("complexItemType", "survey"))
    polygons.push_back({ring_in_json(value.at("polygon"), Order::latitude_first)});
  for (const char* key : {"features", "geometry", "geometries", "mission", "items"}) {
    if (value.contains(key)) collect_json_polygons(value[key], depth + 1, polygons);
  }
}

Polygons polygons_in_json(const std::string& text) try {
  Polygons polygons;
  collect_json_polygons(json::parse(text), 0, polygons);
  return polygons;
} catch (const json::exception& fault) {
  const std::string_view cause = fault.what();
  throw std::invalid_argument(hal::printable(cause.substr(cause.find(' ') + 1, 160)));
}

Boundary::Ring ring_in_kml(std::string_view text) {
  // Corners are parted by white space, but some programs put a space after each comma too.
  std::string tight;
  for (const std::string_view part : hal::split(text, ",")) tight.append(part).append(",");
  tight.pop_back();
  Boundary::Ring ring;
  for (const std::string_view corner : hal::split(tight, " \t\n")) {
    if (!corner.empty()) ring.push_back(corner_in_text(corner, ",", Order::longitude_first));
  }
  return ring;
}

/// Only two of KML's elements matter, so it goes from tag to tag.
Polygons polygons_in_kml(std::string_view text) {
  Polygons polygons;
  bool is_in_polygon = false;
  for (std::size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<')) {
    text.remove_prefix(at + 1);
    std::string_view closer = text.starts_with("!--") ? "-->" : ">";
    if (text.starts_with("![CDATA[")) closer = "]]>";
    const std::size_t end = text.find(closer);
    require(end != std::string_view::npos, "it is cut short");
    const std::string_view tag = text.substr(0, end);
    text.remove_prefix(end + closer.size());
    if (tag.starts_with('!') || tag.ends_with('/')) continue;

    const bool opens = !tag.starts_with('/');
    std::string_view name = tag.substr(0, tag.find_first_of(" \t\n"));
    name.remove_prefix(name.find_last_of("/:") + 1);
    if (name == "Polygon") is_in_polygon = opens;
    if (name == "Polygon" && opens) polygons.emplace_back();
    if (name == "coordinates" && opens && is_in_polygon)
      polygons.back().push_back(ring_in_kml(text.substr(0, text.find('<'))));
  }
  require(!is_in_polygon, "it is cut short");
  std::erase_if(polygons, [](const Boundary::Polygon& polygon) { return polygon.empty(); });
  return polygons;
}

Polygons polygons_in_poly(std::string_view text) {
  Boundary::Ring ring;
  for (const std::string_view line : hal::split(text, "\n")) {
    if (line.empty() || line.starts_with('#')) continue;
    // Mission Planner may write the decimal commas of the computer's language.
    std::string corner(line);
    if (line.find('.') == std::string_view::npos) std::ranges::replace(corner, ',', '.');
    ring.push_back(corner_in_text(corner, " \t,", Order::latitude_first));
  }
  return {{ring}};
}

Polygons polygons_in(const std::string& text, const std::filesystem::path& file) {
  const std::string_view start = hal::trimmed(text);
  if (start.starts_with('{')) return polygons_in_json(text);
  if (start.starts_with('<')) return polygons_in_kml(text);
  // In any other list of numbers, nothing says which is the latitude.
  require(hal::lower_case(file.extension().string()) == ".poly",
          "it is not GeoJSON, KML, a QGroundControl .plan or a Mission Planner .poly; convert it "
          "with `ogr2ogr -t_srs EPSG:4326 boundary.geojson FILE`");
  return polygons_in_poly(text);
}

}  // namespace

Boundary read_boundary(const std::filesystem::path& file) {
  const std::string bytes = hal::InputFile(file).contents(kMostBoundaryBytes);
  try {
    Polygons polygons = polygons_in(hal::decode_text(bytes), file);
    require(!polygons.empty(), "it has no polygon");
    std::size_t corners = 0;
    for (const Boundary::Polygon& polygon : polygons) {
      for (const Boundary::Ring& ring : polygon) {
        require(ring.size() >= 3, "a polygon has only ", ring.size(), " corners");
        corners += ring.size();
      }
    }
    require(corners <= kMostCorners, "it has ", corners, " corners; the limit is ", kMostCorners);
    return Boundary(std::move(polygons));
  } catch (const std::invalid_argument& fault) {
    hal::refuse_file(file, fault.what());
  }
}

}  // namespace swathe::firmware
