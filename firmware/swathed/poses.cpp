#include "firmware/swathed/poses.hpp"

#include "hal/pose/mavlink_pose.hpp"
#include "hal/pose/pose_log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

constexpr std::size_t kPoseHistoryBytes = std::size_t{3} << 20U;

void open_pose(const config::Mission& mission, Sensors& sensors) {
  const hal::PoseOptions& pose = mission.pose;
  kernels::require(pose.mavlink.empty() || pose.log.empty(),
                   "pose.mavlink and pose.log are both set");
  kernels::require(pose.attitude_log.empty() || !pose.log.empty(),
                   "pose.attitude_log needs pose.log, which has the positions");
  if (!pose.log.empty()) {
    const double captured_hz = mission.camera.line_rate_hz;
    auto log = std::make_unique<hal::PoseLog>(
        pose, captured_hz > 0 ? captured_hz : sensors.line_rate_hz,
        mission.sensor.crop.value_or(hal::Crop{}).line, sensors.lines->info().lines);
    for (const std::string& warning : log->warnings()) sensors.warnings.push_back(warning);
    sensors.pose = std::move(log);
  } else if (!pose.mavlink.empty()) {
    sensors.pose = hal::open_mavlink(pose);
    sensors.buffer_bytes += kPoseHistoryBytes;
  }
  if (sensors.pose && sensors.lines->info().geometry.field_of_view_deg == 0) {
    sensors.warnings.emplace_back("camera.field_of_view_deg is not set, so there is no GeoTIFF");
  }
}

}  // namespace swathe::firmware
