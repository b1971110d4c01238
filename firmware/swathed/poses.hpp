#pragma once

#include "firmware/swathed/sensors.hpp"

namespace swathe::firmware {

/// Adds the pose source that the mission names, if any, to sensors whose lines are open.
void open_pose(const config::Mission& mission, Sensors& sensors);

}  // namespace swathe::firmware
