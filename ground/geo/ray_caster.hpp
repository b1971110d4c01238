#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "ground/geo/line_fate.hpp"
#include "ground/geo/tangent_frames.hpp"

namespace swathe::ground {

/// Where a ray meets the ground.
struct GroundPoint {
  MapPoint at{NAN, NAN};  ///< NaN where the terrain model does not say.
  double height_m = 0;
  double lean = 0;  ///< The tangent of the ray's angle from straight down.

  bool is_known() const { return !std::isnan(at.x + at.y); }
};

/// Follows a camera's rays to a terrain model, or without one to the WGS 84 ellipsoid raised to the
/// camera's `terrain_m`.
class RayCaster {
 public:
  /// Points are found to a small part of `pixel_m`. `terrain` may be null, and must outlive it.
  RayCaster(const hal::Geometry& camera, ToMap to_map, const Terrain* terrain, double pixel_m);

  /// Fills `points` with the ends of `parts` equal parts of a line. Gives `used` if any is known.
  LineFate cast(const hal::Pose& pose, std::size_t parts, std::vector<GroundPoint>& points);

 private:
  struct Ray {
    hal::EarthVector origin;
    hal::EarthVector direction;

    hal::EarthVector at(double range_m) const { return origin + direction * range_m; }
  };

  struct Probe {
    double range_m = 0;
    double clearance_m = 0;  ///< Above the terrain. NaN where that is not known.
    double descent = 0;      ///< Metres down for each metre of range.
    double half_cell_m = 0;  ///< The range over which the ray crosses half a cell.
  };

  LineFate cast_on_ellipsoid(const hal::RayFan& fan, std::vector<GroundPoint>& points);
  LineFate cast_on_terrain(const hal::RayFan& fan, std::vector<GroundPoint>& points);
  std::optional<double> first_meeting_m(const hal::RayFan& fan, const Ray& ray, double clear_m);
  std::optional<double> narrow_down(const Ray& ray, Probe above, Probe below);
  Probe probe(const Ray& ray, double range_m);
  GroundPoint point_at(const Ray& ray, double range_m);

  hal::Geometry camera_;
  const Terrain* terrain_;
  double tolerance_m_;
  TangentFrames frames_;
};

}  // namespace swathe::ground
