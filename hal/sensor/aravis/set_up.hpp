#pragma once

#include <arv.h>

#include "hal/sensor/frame_camera.hpp"

namespace swathe::hal::aravis {

/// Writes the options to a camera that is not running, and reads back what became of them. Throws
/// std::invalid_argument for a setting that the camera refuses.
CameraSetup set_up(ArvCamera* camera, const CameraOptions& options, const LineFormat& format);

}  // namespace swathe::hal::aravis
