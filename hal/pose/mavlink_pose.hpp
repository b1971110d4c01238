#pragma once

#include <memory>

#include "hal/clock/clock.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::hal {

/// Listens to the autopilot at `options.mavlink` on a thread of its own, and reopens a port that
/// is absent or goes away. Throws std::invalid_argument for a place that can never work.
std::unique_ptr<PoseSource> open_mavlink(const PoseOptions& options,
                                         const Clock& clock = monotonic_clock());

}  // namespace swathe::hal
