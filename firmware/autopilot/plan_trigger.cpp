#include "firmware/autopilot/plan_trigger.hpp"

namespace swathe::firmware {
namespace {

using hal::mavlink::CommandId;

/// A plan takes one more picture as it stops at the end of a strip.
constexpr double kLastPictureS = 2;

}  // namespace

void PlanTrigger::start(double until_s) {
  started_until_s_ = until_s;
  is_paused_ = is_unsure_ = has_pictures_ = false;
  run_.end();
}

void PlanTrigger::stop(double now_s) {
  start();
  started_until_s_.reset();
  stopped_s_ = now_s;
}

void PlanTrigger::take_picture(float number, const hal::VehicleState& vehicle, double now_s) {
  // A command whose acknowledgement was lost comes again.
  const bool is_repeat = has_pictures_ && number > 0 && number == picture_number_;
  if (number > 0) picture_number_ = number;
  if (is_repeat || (is_started() && !is_paused_) || now_s - stopped_s_ < kLastPictureS) return;
  run_.add(vehicle, now_s);
  has_pictures_ = true;
  is_unsure_ = false;
}

/// PX4 pauses the trigger while the pilot interrupts a plan.
void PlanTrigger::control(const hal::mavlink::Command& command, double now_s) {
  if (command.param(1) == 1) start();
  if (command.param(1) == 0) stop(now_s);
  if (command.param(3) == 0) is_paused_ = false;
  if (command.param(3) != 1) return;
  const std::optional<double> until_s = started_until_s_;
  stop(now_s);
  started_until_s_ = until_s;
  is_paused_ = true;
}

std::optional<hal::mavlink::Result> PlanTrigger::obey(const hal::mavlink::Command& command,
                                                      const hal::VehicleState& vehicle,
                                                      double now_s) {
  switch (command.id) {
    case CommandId::trigger_distance:
    case CommandId::oblique_survey:
      if (command.param(1) > 0) start();
      if (command.param(1) == 0) stop(now_s);
      break;
    case CommandId::trigger_interval:
      if (command.param(1) > 0) start();
      break;
    case CommandId::video_start:
      start();
      break;
    case CommandId::video_stop:
    case CommandId::image_stop:
      stop(now_s);
      break;
    case CommandId::image_start:
      if (command.param(3) == 1) {
        take_picture(command.param(4), vehicle, now_s);
      } else {
        const double lasts_s = double{command.param(2)} * command.param(3);
        start(lasts_s > 0 ? now_s + lasts_s : HUGE_VAL);
      }
      break;
    case CommandId::digicam_control:
      if (command.param(5) == 1) take_picture(0, vehicle, now_s);
      break;
    case CommandId::trigger_control:
      control(command, now_s);
      break;
    default:
      return {};
  }
  return hal::mavlink::Result::accepted;
}

void PlanTrigger::advance(const hal::VehicleState& vehicle, double now_s) {
  using Contact = hal::VehicleState::Contact;
  const bool has_changed = vehicle.contact != before_.contact;
  const bool has_joined_in_flight = before_.contact == Contact::awaited &&
                                    vehicle.contact == Contact::heard && vehicle.is_armed != false;
  if (has_changed && (vehicle.contact == Contact::silent || has_joined_in_flight))
    is_unsure_ = true;
  if (vehicle.is_armed == false && (is_unsure_ || before_.is_armed == true)) stop(now_s);
  before_ = vehicle;

  if (now_s > started_until_s_.value_or(HUGE_VAL)) started_until_s_.reset();
  has_pictures_ = run_.advance(vehicle, now_s);
}

}  // namespace swathe::firmware
