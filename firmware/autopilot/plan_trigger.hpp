#pragma once

#include <cmath>
#include <optional>

#include "firmware/autopilot/picture_run.hpp"
#include "hal/pose/mavlink_command.hpp"

namespace swathe::firmware {

/// Whether the camera's commands, from a plan or from the pilot, ask for capture.
class PlanTrigger {
 public:
  /// Nothing for a command that is not about capture.
  std::optional<hal::mavlink::Result> obey(const hal::mavlink::Command& command,
                                           const hal::VehicleState& vehicle, double now_s);
  /// Until a stop, or for so long.
  void start(double until_s = HUGE_VAL);

  /// Call it before `obey`, and often.
  void advance(const hal::VehicleState& vehicle, double now_s);

  bool wants_capture() const {
    return is_unsure_ || has_pictures_ || (is_started() && !is_paused_);
  }
  /// It may have missed a start, and so wants capture until the next command.
  bool is_unsure() const { return is_unsure_; }

 private:
  bool is_started() const { return started_until_s_.has_value(); }
  void stop(double now_s);
  void take_picture(float number, const hal::VehicleState& vehicle, double now_s);
  void control(const hal::mavlink::Command& command, double now_s);

  std::optional<double> started_until_s_;
  bool is_paused_ = false;
  double stopped_s_ = -HUGE_VAL;
  PictureRun run_;
  bool has_pictures_ = false;
  float picture_number_ = 0;
  bool is_unsure_ = false;
  hal::VehicleState before_;
};

}  // namespace swathe::firmware
