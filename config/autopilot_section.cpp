#include "config/sections.hpp"

namespace swathe::config {

void read_autopilot(Settings& settings, AutopilotOptions& autopilot) {
  settings.flag("autopilot.camera", autopilot.camera);
  settings.count("autopilot.camera_id", autopilot.camera_id, 1, 6);
  settings.flag("autopilot.messages", autopilot.messages);
}

void read_capture(Settings& settings, CaptureRules& capture) {
  settings.flag("capture.only_armed", capture.only_armed);
  settings.path("capture.boundary", capture.boundary);
  settings.number("capture.boundary_margin_m", capture.boundary_margin_m, 0, 1e6);
  settings.limit("capture.least_altitude_m", capture.least_altitude_m, -1e4, 1e5);
}

}  // namespace swathe::config
