#pragma once

#include <array>

namespace swathe::hal {

/// What it takes, besides a pose, to say where on flat terrain a pixel lies.
///
/// The camera looks along the vehicle's Z axis, with its first sample on the left.
struct Geometry {
  double field_of_view_deg = 0;  ///< Across the whole line. 0 where unknown.
  bool mirrored = false;         ///< The first sample is on the right.
  /// Roll, pitch and yaw of the camera against the vehicle.
  std::array<double, 3> boresight_deg = {};
  double terrain_m = 0;  ///< The ground's altitude, measured as the poses' are.

  bool operator==(const Geometry&) const = default;
};

}  // namespace swathe::hal
