#pragma once

#include <optional>

#include "config/mission.hpp"
#include "firmware/autopilot/boundary.hpp"
#include "firmware/autopilot/plan_trigger.hpp"
#include "firmware/capture/gated_sensor.hpp"

namespace swathe::firmware {

using CaptureHold = GatedSensor::Hold;

/// Decides from the mission's rules and the camera's commands whether to capture.
///
/// A rule that cannot be judged is taken to hold, since lines too many cost less than a lost
/// survey.
class CapturePolicy {
 public:
  /// Throws std::invalid_argument if the boundary cannot be read.
  CapturePolicy(const config::CaptureRules& rules, bool follows_plan);

  PlanTrigger& trigger() { return trigger_; }

  /// Call it after the trigger has had the same state, and its commands.
  void decide(const hal::VehicleState& vehicle, double now_s);

  /// Nothing while it captures.
  std::optional<CaptureHold> hold() const { return hold_; }
  /// Of the part "capture".
  const hal::Condition& condition() const { return condition_; }

 private:
  std::optional<CaptureHold> find_hold(const hal::VehicleState& vehicle);
  hal::Condition judge(const hal::VehicleState& vehicle, double now_s) const;

  config::CaptureRules rules_;
  bool follows_plan_;
  std::optional<Boundary> boundary_;
  PlanTrigger trigger_;
  bool is_inside_ = false;
  bool is_high_ = false;
  std::optional<double> armed_since_s_;
  bool has_captured_ = false;  ///< Since then.
  std::optional<CaptureHold> hold_;
  hal::Condition condition_{"capture"};
};

}  // namespace swathe::firmware
