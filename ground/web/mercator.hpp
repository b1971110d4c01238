#pragma once

#include <cmath>
#include <numbers>

#include "ground/geo/grid.hpp"
#include "hal/pose/ellipsoid.hpp"
#include "hal/pose/line_of_sight.hpp"

// Web Mercator, which the page's map is drawn in.
namespace swathe::ground {

inline constexpr double kMostMapLatitudeDeg = 85.05;
inline constexpr double kMapSideM = 2 * std::numbers::pi * hal::kEquatorM;

/// From longitude and latitude. A longitude beyond 180 degrees lies beyond the map's edge.
inline MapPoint to_mercator(MapPoint degrees) {
  return {hal::kEquatorM * degrees.x * hal::kRadians,
          hal::kEquatorM * std::atanh(std::sin(degrees.y * hal::kRadians))};
}

}  // namespace swathe::ground
