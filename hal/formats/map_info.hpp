#pragma once

#include <optional>
#include <string>

#include "hal/formats/cube_header.hpp"

// ENVI's `map info`: "projection, x, y, easting, northing, width, height, ..., rotation=degrees".
namespace swathe::hal {

/// What a reader should be told about this map info, if anything.
std::optional<std::string> map_info_warning(const Georeference& georeference);

/// Whether ENVI's `coordinate system string` can hold this text. It cannot hold WKT 2.
bool is_envi_wkt(const std::string& wkt);

/// A system that can be told without a database of them.
struct CommonSystem {
  int epsg_code = 0;
  int utm_zone = 0;  ///< 0 for degrees of longitude and latitude.
  bool south = false;
};

/// UTM in metres, or degrees, on WGS 84 or a datum within about 2 m of it: NAD83 and ETRS89.
std::optional<CommonSystem> common_system(const CoordinateSystem& system);

/// The system as one text that GDAL takes. Empty where that needs GDAL's own reading of map info.
std::string definition_of(const CoordinateSystem& system);

}  // namespace swathe::hal
