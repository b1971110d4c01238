#pragma once

#include <cstddef>

#include "hal/pose/mavlink.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/pose/remote_clock.hpp"

namespace swathe::hal {

/// What a vehicle's gimbals have said, and what that means for the camera's attitude.
class Gimbal {
 public:
  Gimbal(const PoseOptions& options, std::size_t kept_measurements);

  GimbalMount mount() const { return mount_; }
  bool carries_camera() const {
    return mount_ == GimbalMount::forward || mount_ == GimbalMount::down;
  }
  /// Whether a gimbal was heard of which the mission does not say if it carries the camera.
  bool is_unassigned() const { return unassigned_; }

  void note_heartbeat() { unassigned_ = unassigned_ || mount_ == GimbalMount::unknown; }
  /// Takes a GIMBAL_DEVICE_ATTITUDE_STATUS. False if that was no new and sound measurement.
  bool note_status(const mavlink::Message& message, double now_s);

  /// The camera's pose at one of our times, given the airframe's.
  Pose camera_pose(Pose airframe, double local_s) const;

 private:
  bool is_chosen(const mavlink::Message& message);

  GimbalMount mount_;
  std::size_t id_;
  bool id_was_given_;
  double stale_after_s_;
  bool unassigned_ = false;
  RemoteClock clock_;
  PoseHistory history_;
  bool yaw_from_north_ = false;  ///< In the history. Otherwise it is from the vehicle's heading.
};

}  // namespace swathe::hal
