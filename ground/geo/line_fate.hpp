#pragma once

#include <cstdint>

namespace swathe::ground {

/// Whether a line of a flight is on the map, or the reason that it is not.
enum class LineFate : std::uint8_t {
  used,
  turn,
  outside_boundary,
  paused,
  lost,
  no_data,
  no_pose,
  stale_pose,
  pose_jump,
  near_horizon,
  below_ground,
  off_terrain,
};

}  // namespace swathe::ground
