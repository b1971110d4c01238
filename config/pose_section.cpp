#include <cmath>

#include "config/sections.hpp"
#include "hal/text/text.hpp"

namespace swathe::config {

void read_pose(Settings& settings, hal::PoseOptions& pose, hal::Geometry& geometry) {
  settings.place("pose.mavlink", pose.mavlink);
  settings.count("pose.baud", pose.baud, 9600, 3000000);
  settings.count("pose.system", pose.system, 0, 255);
  settings.either("pose.altitude", pose.above_sea_level, "home", "sea");
  settings.number("pose.delay_s", pose.delay_s, -10, 10);
  settings.flag("pose.require_fix", pose.require_fix);
  settings.choice("pose.gimbal", pose.gimbal);
  settings.count("pose.gimbal_id", pose.gimbal_id, 0, 255);
  settings.path("pose.log", pose.log);
  settings.path("pose.attitude_log", pose.attitude_log);
  settings.custom("pose.first_line_s",
                  pose.first_line_s ? hal::format_number(*pose.first_line_s) : "",
                  "a number of seconds", [&](const Setting& setting) {
                    pose.first_line_s = hal::parse_number(setting.text);
                    return std::isfinite(pose.first_line_s.value_or(NAN));
                  });
  settings.number("pose.stale_after_s", pose.stale_after_s, 1e-3, 3600);
  settings.number("pose.terrain_m", geometry.terrain_m, -1e4, 1e4);
}

}  // namespace swathe::config
