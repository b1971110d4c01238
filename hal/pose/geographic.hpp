#pragma once

#include <optional>

#include "hal/line/place.hpp"

namespace swathe::hal {

/// The longitude and latitude, in degrees, of a point of a raster. A vehicle has no GDAL, so this
/// gives nothing unless the place is in a `common_system`.
std::optional<Point> longitude_latitude(const Place& place, Point in_raster);

}  // namespace swathe::hal
