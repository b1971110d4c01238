#pragma once

#include <memory>
#include <span>
#include <string>

#include <ogr_spatialref.h>

#include "hal/line/place.hpp"

namespace swathe::ground {

/// From an EPSG code, WKT, a PROJ string or a .prj file. East or longitude comes first.
OGRSpatialReference system_named(const std::string& name);

/// For messages: a system's name, and a point with its system.
std::string name_of(const OGRSpatialReference& system);
std::string describe_point(hal::Point point, const OGRSpatialReference& system);

/// The same meridian, within half a turn of `near_deg`.
double longitude_near(double longitude_deg, double near_deg);

/// Takes points from one coordinate system to another. An empty system is taken to be the other.
class Reprojection {
 public:
  /// Refuses `file` if there is no way between the two.
  Reprojection(const OGRSpatialReference& from, const OGRSpatialReference& to,
               const std::string& file);

  bool is_identity() const { return transformation_ == nullptr; }

  /// A point that has no place in the other system becomes NaN.
  void apply(std::span<hal::Point> points) const;

 private:
  std::unique_ptr<OGRCoordinateTransformation> transformation_;
};

}  // namespace swathe::ground
