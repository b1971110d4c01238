#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <functional>

#include "hal/line/line_info.hpp"

namespace swathe::ground {

struct MapPoint {
  double x = 0;
  double y = 0;
};

/// Gives metres on the map, or NaN.
using ToMap = std::function<MapPoint(double latitude_deg, double longitude_deg)>;

/// A box on the map, which begins empty.
struct Extent {
  MapPoint least{INFINITY, INFINITY};
  MapPoint most{-INFINITY, -INFINITY};

  /// NaN is passed over.
  void add(MapPoint point);
  void add(const Extent& other);
  Extent overlap(const Extent& other) const;
  bool is_empty() const { return !(least.x <= most.x && least.y <= most.y); }
  MapPoint middle() const { return {(least.x + most.x) / 2, (least.y + most.y) / 2}; }
};

/// Square cells, in rows from north to south.
struct Grid {
  static constexpr std::size_t kMostSide = std::size_t{1} << 19U;

  MapPoint corner;  ///< The north-west one.
  double pixel_m = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;

  /// Between the map, and columns and rows from the corner.
  MapPoint in_cells(MapPoint at) const {
    return {(at.x - corner.x) / pixel_m, (corner.y - at.y) / pixel_m};
  }
  MapPoint on_map(double column, double row) const {
    return {corner.x + column * pixel_m, corner.y - row * pixel_m};
  }
};

/// Its corner lies on a multiple of `pixel_m`. Refuses `name` if a side would be too long.
Grid grid_around(const Extent& extent, double pixel_m, const std::filesystem::path& name);

/// A round size of cell that loses no pixel of this size, however the pixel is turned.
double cell_for_pixel_m(double pixel_m);

/// Of the UTM zone around a pose, or of the polar system beyond them.
int utm_epsg_code(const hal::Pose& pose);

}  // namespace swathe::ground
