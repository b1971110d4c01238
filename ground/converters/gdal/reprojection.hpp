#pragma once

#include <memory>
#include <span>
#include <string>

#include <ogr_spatialref.h>

#include "hal/line/place.hpp"

namespace swathe::ground {

inline constexpr const char* kLabelsSystemOption = "--labels-crs";

/// From an EPSG code, WKT, a PROJ string or a .prj file. East or longitude comes first.
/// A refusal names the `option` that gave it.
OGRSpatialReference system_named(const std::string& name, const char* option = kLabelsSystemOption);

/// For messages: a system's name, and a point with its system.
std::string name_of(const OGRSpatialReference& system);
std::string describe_point(hal::Point point, const OGRSpatialReference& system);

/// The same meridian, within half a turn of `near_deg`.
double longitude_near(double longitude_deg, double near_deg);

/// Takes points from one coordinate system to another. An empty system is taken to be the other.
class Reprojection {
 public:
  /// Refuses `file` if there is no way between the two, and suggests `option` unless that is empty.
  Reprojection(const OGRSpatialReference& from, const OGRSpatialReference& to,
               const std::string& file, const std::string& option = kLabelsSystemOption);

  bool is_identity() const { return transformation_ == nullptr; }

  /// A point that has no place in the other system becomes NaN.
  void apply(std::span<hal::Point> points) const;
  hal::Point operator()(hal::Point point) const {
    apply({&point, 1});
    return point;
  }

 private:
  std::unique_ptr<OGRCoordinateTransformation> transformation_;
};

}  // namespace swathe::ground
