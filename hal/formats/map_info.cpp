#include "hal/formats/map_info.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr std::string_view kNoProjection = "Arbitrary";

bool mentions(std::string_view text, std::string_view lower_case_word) {
  return lower_case(text).find(lower_case_word) != std::string::npos;
}

bool is_in_feet(const std::string& wkt) {
  return mentions(wkt, "unit[\"foot") || mentions(wkt, "unit[\"us survey foot");
}

/// The value of an item such as "units=Meters", in lower case, if it has this key.
std::optional<std::string> named_value(std::string_view item, std::string_view key) {
  const auto sides = split(item, "=");
  if (sides.size() != 2 || lower_case(sides[0]) != key) return std::nullopt;
  return lower_case(sides[1]);
}

struct MapInfo {
  Place place;
  bool is_portable = true;  ///< GDAL reads the text as this place too.
  bool is_half_turn = false;
  bool is_south_up = false;
};

/// The grid is turned anticlockwise about the reference pixel, which counts from 1.
Affine grid_of(Point reference, Point at, Point size, double rotation_deg) {
  const double cos = std::cos(rotation_deg * kRadiansPerDegree);
  const double sin = std::sin(rotation_deg * kRadiansPerDegree);
  return Affine{{at.x, size.x * cos, size.y * sin, at.y, size.x * sin, -size.y * cos}} *
         Affine{{1 - reference.x, 1, 0, 1 - reference.y, 0, 1}};
}

std::optional<MapInfo> read_map_info(const Georeference& fields) {
  const auto items = split(fields.map_info, ",");
  if (items.size() < 7) return std::nullopt;
  MapInfo info{
      {.system = {fields.coordinate_system, std::string(items[0]), fields.projection_info}}};
  CoordinateSystem& system = info.place.system;
  double rotation_deg = 0;
  double units_per_degree = 1;
  for (const std::string_view item : std::vector(items.begin() + 7, items.end())) {
    const std::string units = named_value(item, "units").value_or("");
    if (const auto angle = named_value(item, "rotation")) {
      rotation_deg = parse_number(*angle).value_or(NAN);
      info.is_portable = info.is_portable && item.starts_with("rotation=");
      // This is how GDAL writes a grid whose lines run from south to north.
      info.is_south_up =
          item == "rotation=180" && (!system.wkt.empty() || items[0] == kNoProjection);
    } else if (units == "minutes" || units == "seconds") {
      units_per_degree = units == "minutes" ? 60 : 3600;
    } else if (units == "feet" && is_in_feet(system.wkt)) {
      info.is_portable = false;  // GDAL would take survey feet for international ones.
    } else {
      system.projection.append(", ").append(item);
    }
  }
  if (system.projection == kNoProjection) system.projection.clear();

  const auto pair = [&](std::size_t first, double divisor) {
    return Point{parse_number(items[first]).value_or(NAN) / divisor,
                 parse_number(items[first + 1]).value_or(NAN) / divisor};
  };
  const Point reference = pair(1, 1);
  const Point at = pair(3, units_per_degree);
  Point size = pair(5, units_per_degree);
  info.is_half_turn = std::abs(rotation_deg) == 180;
  // GDAL scales a grid after turning it, and ignores the turn when it finds the corner.
  if (rotation_deg != 0 &&
      (info.is_half_turn || size.x != size.y || reference.x != 1 || reference.y != 1)) {
    info.is_portable = false;
  }
  if (info.is_half_turn) size = {info.is_south_up ? size.x : -size.x, -size.y};
  info.place.transform = grid_of(reference, at, size, info.is_half_turn ? 0 : rotation_deg);
  return info.place.transform.is_invertible() ? std::optional(info) : std::nullopt;
}

/// Keeps 2.5 from becoming 2.4999999999999996 on its way through a sine and back.
double without_noise(double value) {
  const double scale = std::pow(10, 12 - std::floor(std::log10(std::abs(value))));
  return std::round(value * scale) / scale;
}

/// Map info for a grid along the map's axes, or one of square pixels that is only turned.
std::optional<std::string> format_map_info(const Place& place) {
  const auto [x, x_across, x_down, y, y_across, y_down] = place.transform.terms;
  Point size{x_across, -y_down};
  std::string rotation;
  if (x_down != 0 || y_across != 0) {
    // Over the longest flight, this moves no pixel by a hundredth of its size.
    constexpr double kTolerance = 1e-12;
    const double side = std::hypot(x_across, y_across);
    const double degrees = without_noise(std::atan2(y_across, x_across) / kRadiansPerDegree);
    if (std::hypot(x_across + y_down, y_across - x_down) > kTolerance * side) return std::nullopt;
    if (std::abs(y_across) > kTolerance * side) {
      size = {without_noise(side), without_noise(side)};
      rotation = ", rotation=" + format_number(degrees);
    }
  }
  const std::string& projection = place.system.projection;
  const std::size_t name_end = std::min(projection.find(','), projection.size());
  std::string text(name_end == 0 ? kNoProjection
                                 : std::string_view(projection).substr(0, name_end));
  for (const double number : {1.0, 1.0, x, y, size.x, size.y})
    text.append(", ").append(format_number(number));
  return text + projection.substr(name_end) + rotation;
}

std::string units_of(const CoordinateSystem& system) {
  for (const std::string_view item : split(system.projection, ",")) {
    if (const auto units = named_value(item, "units")) return *units;
  }
  return {};
}

/// Whether the map info's units override those of the projection, or of the WKT.
bool has_other_units(const CoordinateSystem& system) {
  const std::string units = units_of(system);
  return !units.empty() && (is_in_feet(system.wkt) || (units != "meters" && units != "degrees"));
}

/// The name that WKT begins with, in lower case, and without what ESRI and EPSG spell differently.
std::string plain_name(const std::string& wkt) {
  const auto parts = split(wkt, "\"");
  std::string name = parts.size() > 1 ? lower_case(parts[1]) : "";
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '/'; });
  return name.starts_with("gcs") ? name.substr(3) : name;
}

struct Datum {
  std::array<std::string_view, 4> names;  ///< As ENVI, EPSG and ESRI have it, made plain.
  int geographic_code;
  int utm_north_code;  ///< Less the zone.
  int first_zone;
  int last_zone;
};

constexpr std::array<Datum, 3> kDatums{
    {{{"wgs-84", "wgs84", "wgs1984", "wgs84(crs84)"}, 4326, 32600, 1, 60},
     {{"northamerica1983", "nad83", "nad1983", "northamerican1983"}, 4269, 26900, 1, 23},
     {{"etrs-89", "etrs89", "etrs1989", "europeanterrestrialreferencesystem1989"},
      4258,
      25800,
      28,
      37}}};

/// The system's name in the form "wgs84utmzone33n", or "wgs84" for degrees.
std::string common_name(const CoordinateSystem& system) {
  std::string named = plain_name(system.wkt);
  if (!system.wkt.empty() && named != "unnamed" && named != "unknown") return named;
  const std::string projection = plain_name('"' + system.projection);
  const auto items = split(projection, ",");
  if (items.size() >= 2 && items[0].starts_with("geographiclat")) return std::string(items[1]);
  if (items.size() < 4 || items[0] != "utm") return {};
  return std::string(items[3]).append("utmzone").append(items[1]).append(items[2].substr(0, 1));
}

}  // namespace

std::optional<Place> place_of(const Georeference& georeference) {
  if (georeference.map_info.empty()) return georeference.place;
  const auto info = read_map_info(georeference);
  return info ? std::optional(info->place) : std::nullopt;
}

Georeference georeference_of(const Place& place) {
  const auto map_info = format_map_info(place);
  if (!map_info || !is_envi_wkt(place.system.wkt)) return {.place = place};
  return {*map_info, place.system.wkt, place.system.projection_info};
}

Georeference portable(Georeference georeference) {
  if (!georeference.map_info.empty()) georeference.place.reset();
  const auto info = read_map_info(georeference);
  const bool stays = !info || (info->is_portable && is_envi_wkt(info->place.system.wkt));
  return stays ? georeference : regridded(georeference, {});
}

Georeference regridded(const Georeference& georeference, const Affine& to_old) {
  Georeference moved{"", georeference.coordinate_system, georeference.projection_info};
  if (const auto place = place_of(georeference))
    moved = georeference_of({place->transform * to_old, place->system});
  moved.part = georeference.part;
  return moved;
}

std::optional<std::string> map_info_warning(const Georeference& georeference) {
  if (georeference.map_info.empty()) return std::nullopt;
  const auto info = read_map_info(georeference);
  if (!info)
    return "map info gives no place: it needs a projection and six numbers, with sizes not 0";
  if (!info->is_half_turn) return std::nullopt;
  return std::string("map info has a rotation of 180, which ENVI and GDAL read differently; ") +
         (info->is_south_up ? "it is read as GDAL writes it, with samples running east (write "
                              "rotation=180.0 if they run west)"
                            : "it is read as ENVI does, with samples running west (if they run "
                              "east, give no rotation and a negative pixel height)");
}

bool is_envi_wkt(const std::string& wkt) {
  const std::string keyword = lower_case(trimmed(std::string_view(wkt).substr(0, wkt.find('['))));
  return !keyword.ends_with("crs") && keyword != "compd_cs";
}

std::optional<CommonSystem> common_system(const CoordinateSystem& system) {
  if (has_other_units(system) || is_in_feet(system.wkt)) return std::nullopt;
  const std::string name = common_name(system);
  const auto datum_end = std::min(name.find("utmzone"), name.size());
  const auto* datum = std::ranges::find_if(kDatums, [&](const Datum& known) {
    return std::ranges::count(known.names, std::string_view(name).substr(0, datum_end)) > 0;
  });
  if (datum == kDatums.end()) return std::nullopt;
  if (datum_end == name.size()) {
    if (mentions(system.wkt, "projection[")) return std::nullopt;
    return CommonSystem{datum->geographic_code};
  }
  for (int zone = datum->first_zone; zone <= datum->last_zone; ++zone) {
    const std::string start = "utmzone" + std::to_string(zone);
    if (name.ends_with(start + "n")) return CommonSystem{datum->utm_north_code + zone, zone};
    if (name.ends_with(start + "s") && datum == kDatums.begin())
      return CommonSystem{datum->utm_north_code + 100 + zone, zone, true};
  }
  return std::nullopt;
}

std::string definition_of(const CoordinateSystem& system) {
  if (!system.wkt.empty()) return has_other_units(system) ? "" : system.wkt;
  const auto common = common_system(system);
  return common ? "EPSG:" + std::to_string(common->epsg_code) : "";
}

}  // namespace swathe::hal
