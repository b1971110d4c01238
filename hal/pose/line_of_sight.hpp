#pragma once

#include <array>
#include <numbers>

#include "hal/line/geometry.hpp"
#include "hal/line/line_info.hpp"

namespace swathe::hal {

inline constexpr double kRadians = std::numbers::pi / 180;  ///< In a degree.

/// Metres in a degree of latitude, and in one of longitude, on the WGS 84 ellipsoid.
std::array<double, 2> metres_per_degree(double latitude_deg);

/// Where one line of a camera meets flat terrain.
class LineOfSight {
 public:
  LineOfSight(const Geometry& camera, const Pose& pose);

  /// False if an end of the line is too near the horizon, or the vehicle is not above the terrain.
  bool meets_ground() const;

  /// Metres north and east of the point below the vehicle. `share` is 0 at the outer edge of the
  /// first sample, and 1 at that of the last.
  std::array<double, 2> offset_m(double share) const;

  /// North, east and down: where the camera is from the pose's position, and where it looks. The
  /// direction is linear in `share`, and not of unit length.
  const std::array<double, 3>& camera_m() const { return camera_m_; }
  std::array<double, 3> direction(double share) const;

 private:
  std::array<double, 3> camera_m_;
  double height_m_;
  double half_width_;
  std::array<double, 3> axis_;  ///< North, east and down.
  std::array<double, 3> side_;
  LinePart part_;
};

}  // namespace swathe::hal
