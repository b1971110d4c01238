#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hal/line/place.hpp"

namespace swathe::ground {

/// The longitude and latitude, in degrees on WGS 84, of each of these points of a raster. It runs
/// swathe-gdal for a system that needs it. A point gets nothing if that cannot place it.
std::vector<std::optional<hal::Point>> locate(const hal::Place& place,
                                              std::span<const hal::Point> in_raster);

}  // namespace swathe::ground
