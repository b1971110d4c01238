#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/mission.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::firmware {

/// What a mission's sensor, camera and pose sections name, opened.
struct Sensors {
  std::unique_ptr<hal::LineSensor> lines;
  std::unique_ptr<hal::PoseSource> pose;  ///< Null where lines bring their own, or have none.
  std::string name;                       ///< For messages.
  double line_rate_hz = 0;                ///< 0 where unknown or unpaced.
  std::size_t buffer_bytes = 0;           ///< What the drivers will come to hold.
  std::vector<std::string> warnings;
  hal::ReplaySensor* replay = nullptr;  ///< Within `lines`, if those are a recorded cube's.
};

/// Opens a sensor that Swathe does not know.
using Driver = std::function<Sensors(const config::Mission&)>;

/// Opens the driver's sensor, or else the one that the mission names. Either is given the mission's
/// mounting, line limit and pose source. Throws std::invalid_argument unless there is exactly one.
Sensors open_sensors(const config::Mission& mission, const Driver& driver = {});

}  // namespace swathe::firmware
