#pragma once

#include <stop_token>

#include "firmware/preflight/findings.hpp"
#include "hal/clock/clock.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::firmware {

/// Of the parts "autopilot" and "fix". Waits until the source has listened for long enough.
void judge_poses(const hal::PoseSource& pose, hal::Clock& clock, const std::stop_token& stop,
                 Findings& findings);

}  // namespace swathe::firmware
