#pragma once

#include <array>
#include <string>

namespace swathe::hal {

/// On a map: east and north, or longitude and latitude. In a raster: samples and lines from its
/// outer corner, so that the first pixel's centre is (0.5, 0.5).
struct Point {
  double x = 0;
  double y = 0;
};

/// An affine transform, with its terms in the order of GDAL's geotransform.
struct Affine {
  std::array<double, 6> terms = {0, 1, 0, 0, 0, 1};

  Point operator()(Point point) const;
  /// False if a term is not finite, or if all points fall on one line.
  bool is_invertible() const;
  Affine inverse() const;

  bool operator==(const Affine&) const = default;
};

/// Applies `first`, and then `second`.
Affine operator*(const Affine& second, const Affine& first);

/// Each part is empty where unknown. Only GDAL can tell whether two that differ mean the same.
struct CoordinateSystem {
  std::string wkt = {};
  /// ENVI's `map info` without its grid, such as "UTM, 33, North, WGS-84".
  std::string projection = {};
  std::string projection_info = {};  ///< ENVI's field of that name.

  bool is_known() const { return !wkt.empty() || !projection.empty(); }
  bool operator==(const CoordinateSystem&) const = default;
};

/// Where a raster lies.
struct Place {
  Affine transform = {};  ///< From the raster to the map.
  CoordinateSystem system = {};

  bool operator==(const Place&) const = default;
};

}  // namespace swathe::hal
