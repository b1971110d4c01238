#pragma once

#include <memory>

#include "firmware/preflight/camera_check.hpp"
#include "firmware/swathed/sensors.hpp"
#include "hal/link/link.hpp"

namespace swathe::firmware {

/// The mission's devices, opened for a check. One that cannot be opened is a finding and not the
/// end, so that the rest can still be judged.
struct CheckedDevices {
  Sensors sensors;  ///< Without a camera, a stand-in that describes its lines and gives none.
  std::optional<CameraExpectation> camera = {};  ///< Nothing for the stand-in.
  std::unique_ptr<hal::VehicleLink> link = {};
};

/// With `are_in_use`, it opens nothing that a running flight could be robbed of.
CheckedDevices open_for_check(const config::Mission& mission, const Driver& driver, bool are_in_use,
                              Findings& findings);

}  // namespace swathe::firmware
