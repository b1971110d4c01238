#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/mission.hpp"

namespace swathe::ground {

/// What a simulated vehicle is connected to, in place of what its mission names.
struct VehicleWiring {
  std::string link;
  std::filesystem::path storage;
  // Each of the rest is empty where the mission's own stays.
  std::string camera = {};
  std::filesystem::path camera_header = {};
  std::string autopilot = {};
  std::filesystem::path recording = {};
  /// KEY=VALUE for the camera of a survey. Only in a survey does the autopilot control capture.
  std::vector<std::string> survey = {};
  std::vector<std::string> orbit = {};  ///< Its keys. Without them, no service is flown.
};

/// The command that runs swathed. `mission` is what `mission_file` and `overrides` come to.
std::vector<std::string> vehicle_command(const std::filesystem::path& mission_file,
                                         std::vector<std::string> overrides,
                                         const config::Mission& mission,
                                         const VehicleWiring& wiring);

}  // namespace swathe::ground
