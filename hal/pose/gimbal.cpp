#include "hal/pose/gimbal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hal/pose/quaternion.hpp"

namespace swathe::hal {
namespace {

// GIMBAL_DEVICE_FLAGS
constexpr unsigned kYawLock = 16;
constexpr unsigned kYawInVehicleFrame = 32;
constexpr unsigned kYawInEarthFrame = 64;
/// GIMBAL_DEVICE_ERROR_FLAGS from ENCODER_ERROR to CALIBRATION_RUNNING. At a limit, angles hold.
constexpr unsigned kGimbalFaults = 0x1F8;
/// An autopilot numbers its own gimbals up to this. Others are components.
constexpr std::size_t kMostOwnGimbals = 6;

bool is_yaw_from_north(unsigned flags) {
  return (flags & kYawInVehicleFrame) == 0 && (flags & (kYawInEarthFrame | kYawLock)) != 0;
}

}  // namespace

Gimbal::Gimbal(const PoseOptions& options, std::size_t kept_measurements)
    : mount_(options.gimbal.value("pose.gimbal")),
      id_(options.gimbal_id),
      id_was_given_(id_ != 0),
      stale_after_s_(options.stale_after_s),
      history_(kept_measurements) {}

bool Gimbal::is_chosen(const mavlink::Message& message) {
  const std::size_t id = message.component == mavlink::kAutopilot
                             ? std::max<std::size_t>(message.get<std::uint8_t>(48), 1)
                             : message.component;
  if (id_ == 0) id_ = id;
  // ArduPilot repeats a component's attitude as that of its own gimbal, so those two may be one.
  const bool is_another = id != id_ && (id <= kMostOwnGimbals) == (id_ <= kMostOwnGimbals);
  if (is_another && !id_was_given_) unassigned_ = true;
  return id == id_;
}

bool Gimbal::note_status(const mavlink::Message& message, double now_s) {
  note_heartbeat();
  if (!carries_camera()) return true;
  if (!is_chosen(message)) return false;
  const RemoteClock::Stamp stamp = clock_.note(message.get<std::uint32_t>(0), now_s);
  const bool from_north = is_yaw_from_north(message.get<std::uint16_t>(36));
  if (stamp.restarted || from_north != yaw_from_north_) history_.clear();
  yaw_from_north_ = from_north;

  // A pose's camera looks along Z, which a quarter turn upwards lays along the gimbal's X.
  const Quaternion turn = Quaternion::of(message);
  const auto angles = (mount_ == GimbalMount::forward ? turn.pitched_up() : turn).euler_angles();
  if ((message.get<std::uint32_t>(32) & kGimbalFaults) != 0) return false;
  return history_.try_add_attitude(stamp.time_s, angles);
}

Pose Gimbal::camera_pose(Pose airframe, double local_s) const {
  Pose pose = airframe;
  pose.stale = pose.stale || unassigned_;
  if (!carries_camera()) return pose;
  const std::optional<RemoteClock::Reading> reading = clock_.at(local_s);
  const auto attitude = reading ? history_.attitude_at(reading->time_s) : std::nullopt;
  if (!reading || !attitude) {
    pose.stale = true;
    return pose;
  }
  const auto [roll, pitch, yaw] = attitude->values;
  const double heading = yaw_from_north_ ? 0 : airframe.yaw_rad;
  pose.roll_rad = static_cast<float>(roll);
  pose.pitch_rad = static_cast<float>(pitch);
  pose.yaw_rad = static_cast<float>(std::remainder(heading + yaw, 2 * std::numbers::pi));
  pose.stale = pose.stale || !reading->certain ||
               std::abs(attitude->time - reading->time_s) > stale_after_s_;
  return pose;
}

}  // namespace swathe::hal
