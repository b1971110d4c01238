#include "ground/simulation/vehicle_command.hpp"

#include <algorithm>

#include "hal/process/child_process.hpp"
#include "hal/text/text.hpp"

namespace swathe::ground {

std::vector<std::string> vehicle_command(const std::filesystem::path& mission_file,
                                         std::vector<std::string> overrides,
                                         const config::Mission& mission,
                                         const VehicleWiring& wiring) {
  overrides.insert(overrides.end(),
                   {"link.endpoint=" + wiring.link, "link.secret_key=", "link.station_key=",
                    "link.drain_timeout_s=unlimited", "storage.dir=" + wiring.storage.string()});
  if (!wiring.camera.empty()) {
    overrides.insert(overrides.end(),
                     {"sensor.replay=", "sensor.crop=", "sensor.line_rate_hz=", "camera.samples=",
                      "camera.bands=", "camera.pixel_format=", "camera.orientation=",
                      "sensor.stream=" + wiring.camera, "sensor.simulated=true",
                      "camera.header=" + wiring.camera_header.string(),
                      "camera.line_rate_hz=" + hal::format_number(mission.sensor.line_rate_hz),
                      // Each line then has its place in the cube, in whichever flight it is.
                      "camera.numbering=sender"});
  }
  if (!wiring.autopilot.empty()) {
    overrides.insert(
        overrides.end(),
        {"pose.log=", "pose.attitude_log=", "pose.system=", "pose.mavlink=" + wiring.autopilot});
  }
  if (!wiring.recording.empty()) overrides.push_back("recording.dir=" + wiring.recording.string());
  // Nobody would wait at a desk for a real pass.
  if (std::ranges::any_of(mission.link.contacts.intervals, &hal::Interval::dated)) {
    overrides.emplace_back("link.contacts=");
  }
  std::vector<std::string> command{hal::sibling_program("swathed"), "--json", "--quiet"};
  for (const std::string& assignment : overrides)
    command.insert(command.end(), {"--set", assignment});
  command.insert(command.end(), {"--", mission_file});
  return command;
}

}  // namespace swathe::ground
