#include "firmware/autopilot/capture_policy.hpp"

#include "firmware/autopilot/boundary_file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// So that a noisy position does not switch capture back and forth.
constexpr double kHysteresisM = 2;
constexpr int kLongestIdleS = 60;

}  // namespace

CapturePolicy::CapturePolicy(const config::CaptureRules& rules, bool follows_plan)
    : rules_(rules), follows_plan_(follows_plan) {
  if (!rules.boundary.empty()) boundary_ = read_boundary(rules.boundary);
  hold_ = find_hold({});
}

void CapturePolicy::decide(const hal::VehicleState& vehicle, double now_s) {
  hold_ = find_hold(vehicle);
  if (vehicle.is_armed == false) armed_since_s_.reset();
  if (vehicle.is_armed == true && !armed_since_s_) {
    armed_since_s_ = now_s;
    has_captured_ = false;
  }
  has_captured_ = has_captured_ || !hold_;
  condition_ = judge(vehicle, now_s);
}

std::optional<CaptureHold> CapturePolicy::find_hold(const hal::VehicleState& vehicle) {
  const bool may_be_flying =
      vehicle.contact != hal::VehicleState::Contact::awaited && vehicle.is_armed != false;
  if (const auto& at = vehicle.position) {
    const double reach_m = rules_.boundary_margin_m + (is_inside_ ? kHysteresisM : 0);
    is_inside_ =
        boundary_ && boundary_->distance_m({at->latitude_deg, at->longitude_deg}) <= reach_m;
    is_high_ = at->above_home_m + (is_high_ ? kHysteresisM : 0) >= rules_.least_altitude_m;
  } else {
    is_inside_ = is_high_ = may_be_flying;
  }
  if (rules_.only_armed && !may_be_flying) return {{"disarmed", "the vehicle is armed"}};
  if (rules_.least_altitude_m && !is_high_)
    return {{"altitude", "the vehicle reaches capture.least_altitude_m"}};
  if (boundary_ && !is_inside_) return {{"boundary", "the vehicle is within capture.boundary"}};
  if (follows_plan_ && !trigger_.wants_capture())
    return {{"plan", "the plan or the pilot starts the camera"}};
  return {};
}

hal::Condition CapturePolicy::judge(const hal::VehicleState& vehicle, double now_s) const {
  const auto degraded = [](const char* reason, const auto&... text) {
    return hal::Condition{"capture", hal::PartState::degraded, reason, kernels::join_text(text...)};
  };
  if (hold_) {
    if (has_captured_ || now_s - armed_since_s_.value_or(now_s) < kLongestIdleS) return {"capture"};
    return degraded("idle", "nothing has been captured in the ", kLongestIdleS,
                    " s since arming; capture is paused until ", hold_->until);
  }
  if (vehicle.contact == hal::VehicleState::Contact::silent &&
      (rules_.any() || trigger_.is_unsure()))
    return degraded("unguided", "the autopilot is silent, so everything is captured");
  if (!vehicle.position && (boundary_ || rules_.least_altitude_m)) {
    return degraded("unguided",
                    "the position is not known, so capture goes on whatever the boundary and the "
                    "altitude");
  }
  if (follows_plan_ && trigger_.is_unsure()) {
    return degraded("unguided",
                    "a start may have been missed, so capture goes on until the camera's next "
                    "command");
  }
  return {"capture"};
}

}  // namespace swathe::firmware
