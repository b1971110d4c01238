#pragma once

#include <cmath>
#include <optional>

#include "hal/line/geometry.hpp"
#include "hal/line/line_info.hpp"

// Points and rays around the WGS 84 ellipsoid.
namespace swathe::hal {

inline constexpr double kEquatorM = 6378137;
inline constexpr double kEccentricitySquared = 6.69437999014e-3;
/// The cosine of 86 degrees from straight down. A ray nearer the horizon places nothing.
inline constexpr double kLeastDescent = 0.07;

/// Earth-centred and Earth-fixed. A position is in metres.
struct EarthVector {
  double x = 0;
  double y = 0;
  double z = 0;

  EarthVector operator+(const EarthVector& v) const { return {x + v.x, y + v.y, z + v.z}; }
  EarthVector operator-(const EarthVector& v) const { return {x - v.x, y - v.y, z - v.z}; }
  EarthVector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  double dot(const EarthVector& v) const { return x * v.x + y * v.y + z * v.z; }
  EarthVector cross(const EarthVector& v) const {
    return {y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x};
  }
  double length() const { return std::sqrt(dot(*this)); }
  EarthVector unit() const { return *this * (1 / length()); }

  bool operator==(const EarthVector&) const = default;
};

struct Geodetic {
  double latitude_deg = 0;
  double longitude_deg = 0;
  double height_m = 0;
};

EarthVector earth_centred(const Geodetic& place);
Geodetic geodetic(const EarthVector& position);

struct LocalAxes {
  explicit LocalAxes(const Geodetic& place);

  EarthVector north;
  EarthVector east;
  EarthVector down;
};

/// The rays of one line of a camera, which lie in one plane.
class RayFan {
 public:
  RayFan(const Geometry& camera, const Pose& pose);

  const EarthVector& origin() const { return origin_; }
  /// Straight down from the camera.
  const EarthVector& down() const { return down_; }
  /// Of unit length. `share` is 0 at the outer edge of the first sample, and 1 at that of the last.
  EarthVector direction(double share) const { return (first_ + across_ * share).unit(); }

  /// How far a ray goes until it has come down to a height above the ellipsoid. Nothing if it
  /// starts below that, misses the Earth or only grazes it.
  std::optional<double> range_m(const EarthVector& direction, double height_m) const;

 private:
  EarthVector origin_;
  EarthVector down_;
  EarthVector first_;
  EarthVector across_;
};

/// Where one ray of a line meets the ellipsoid, raised to the camera's `terrain_m`.
std::optional<Geodetic> ground_point(const Geometry& camera, const Pose& pose, double share);

}  // namespace swathe::hal
