#pragma once

#include <filesystem>
#include <stop_token>

#include "firmware/preflight/findings.hpp"
#include "hal/clock/clock.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::firmware {

/// Of the parts "autopilot" and "fix". Waits until the source has listened for long enough.
void judge_poses(const hal::PoseSource& pose, hal::Clock& clock, const std::stop_token& stop,
                 Findings& findings);

/// Reads the boundary, and compares it with where the vehicle is now. `pose` may be null.
void judge_boundary(const std::filesystem::path& file, const hal::PoseSource* pose,
                    const hal::Clock& clock, Findings& findings);

}  // namespace swathe::firmware
