#pragma once

#include <ogr_spatialref.h>

#include "ground/converters/gdal/reprojection.hpp"
#include "ground/geo/grid.hpp"
#include "hal/pose/ellipsoid.hpp"

namespace swathe::ground {

/// The UTM zone, or the polar system, in which flights are mapped. It reaches beyond its own six
/// degrees, and across the antimeridian.
class Zone {
 public:
  explicit Zone(const hal::Pose& middle);

  int epsg_code() const { return epsg_code_; }
  const OGRSpatialReference& system() const { return system_; }
  /// The zone must outlive it.
  ToMap to_map() const;

  /// Square metres on the ellipsoid for each of the map's, at a point.
  double area_scale(MapPoint at) const;
  /// The direction of true north at a point, clockwise from the map's.
  double north_deg(MapPoint at) const;

 private:
  hal::Geodetic on_globe(MapPoint at) const;

  int epsg_code_;
  OGRSpatialReference system_;
  Reprojection from_globe_;
  Reprojection to_globe_;
};

}  // namespace swathe::ground
