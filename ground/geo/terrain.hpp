#pragma once

#include "hal/line/place.hpp"

namespace swathe::ground {

/// A raster of the ground's heights, in metres and measured as the poses' altitudes are.
class Terrain {
 public:
  virtual ~Terrain() = default;

  /// Columns and rows from the raster's corner, or NaN.
  virtual hal::Point cell_of(double latitude_deg, double longitude_deg) const = 0;
  /// NaN outside the raster, and in its holes.
  virtual double height_m(hal::Point cell) const = 0;

  /// No height lies beyond these.
  virtual double lowest_m() const = 0;
  virtual double highest_m() const = 0;
};

}  // namespace swathe::ground
