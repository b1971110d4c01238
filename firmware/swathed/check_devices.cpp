#include "firmware/swathed/check_devices.hpp"

#include <algorithm>

#include <unistd.h>

#include "firmware/capture/absent_camera.hpp"
#include "firmware/swathed/link_setup.hpp"
#include "firmware/swathed/poses.hpp"

namespace swathe::firmware {
namespace {

Sensors stand_in_for_camera(const config::Mission& mission) {
  const double rate_hz =
      mission.camera.line_rate_hz > 0 ? mission.camera.line_rate_hz : mission.sensor.line_rate_hz;
  hal::SensorInfo info = hal::describe_camera(mission.camera);
  info.paced = rate_hz > 0;
  info.geometry = mission.geometry;
  if (mission.live.lines > 0) info.lines = mission.live.lines;
  return {std::make_unique<AbsentCamera>(std::move(info)), nullptr, "the camera", rate_hz, 0, {}};
}

CameraExpectation expectation_of(const config::Mission& mission, const Sensors& sensors) {
  std::error_code not_a_file;
  return {.name = sensors.name,
          .line_rate_hz = sensors.line_rate_hz,
          .is_live = sensors.replay == nullptr &&
                     !std::filesystem::is_regular_file(mission.live.stream, not_a_file),
          .is_triggered = std::ranges::count(mission.camera.features, "TriggerMode=On") > 0};
}

/// Leaves `devices.camera` empty if the camera is to be had only as a stand-in.
void open_camera(config::Mission mission, const Driver& driver, bool is_in_use,
                 CheckedDevices& devices, Findings& findings) {
  mission.pose = {};
  const bool is_named = !mission.live.genicam.empty() || !mission.live.stream.empty();
  if (is_named && is_in_use) return;
  if (mission.live.stream == "-" && isatty(STDIN_FILENO) != 0) {
    findings.add(Severity::no_go, "camera", "silent",
                 "sensor.stream is standard input, which is a terminal; pipe the camera into it");
    return;
  }
  try {
    devices.sensors = open_sensors(mission, driver);
    devices.camera = expectation_of(mission, devices.sensors);
  } catch (const std::exception& failure) {
    if (!is_named) throw;
    findings.add(Severity::no_go, "camera", "unopened", failure.what());
  }
}

}  // namespace

CheckedDevices open_for_check(const config::Mission& mission, const Driver& driver, bool are_in_use,
                              Findings& findings) {
  CheckedDevices devices;
  open_camera(mission, driver, are_in_use, devices, findings);
  if (!devices.camera) devices.sensors = stand_in_for_camera(mission);
  if (are_in_use) return devices;
  try {
    open_pose(mission, devices.sensors);
  } catch (const std::exception& failure) {
    findings.add(Severity::no_go, "autopilot", "unopened", failure.what());
  }
  try {
    devices.link = open_link(mission.link);
  } catch (const std::exception& failure) {
    findings.add(Severity::no_go, "link", "unopened", "link.endpoint: ", failure.what());
  }
  return devices;
}

}  // namespace swathe::firmware
