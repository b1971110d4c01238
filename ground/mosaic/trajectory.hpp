#pragma once

#include <filesystem>
#include <optional>

#include "hal/pose/pose_source.hpp"
#include "hal/sensor/camera.hpp"

namespace swathe::ground {

/// A pose log that replaces a flight's own poses.
struct Trajectory {
  hal::PoseOptions log;
  std::optional<double> line_rate_hz = {};  ///< Instead of the times in the track.
};

/// The medians of how a trajectory differs from a flight's fresh poses.
struct PoseShift {
  double distance_m = 0;
  double rise_m = 0;
};

/// Writes the track with the log's poses as `output`, in which lines beyond the log are stale.
/// Unless the log's clock is given, it is the usual clock that brings the two nearest together.
/// Refuses a log that is not of this flight. Gives nothing if there is no pose to compare with.
std::optional<PoseShift> replace_poses(const std::filesystem::path& track,
                                       const Trajectory& trajectory,
                                       const std::filesystem::path& output, const hal::Warn& warn);

}  // namespace swathe::ground
