#include "firmware/autopilot/picture_run.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/autopilot/boundary.hpp"
#include "hal/pose/line_of_sight.hpp"

namespace swathe::firmware {
namespace {

/// PX4 asks for each picture with two commands.
constexpr double kSamePictureS = 0.1;
constexpr double kOverdue = 1.5;
constexpr double kTurnRad = 30 * hal::kRadians;
/// What a run's first picture is given, since the spacing of this strip is not known yet.
constexpr double kFirstPictureM = 200;
constexpr double kFirstPictureS = 5;

}  // namespace

PictureRun::Spacing PictureRun::since_last(const hal::VehicleState& vehicle, double now_s) const {
  const auto& from = at_last_.position;
  const auto& to = vehicle.position;
  return {from && to ? metres_between({from->latitude_deg, from->longitude_deg},
                                      {to->latitude_deg, to->longitude_deg})
                     : 0,
          now_s - last_s_};
}

bool PictureRun::has_turned(const hal::VehicleState& vehicle) const {
  return vehicle.yaw_rad && at_last_.yaw_rad &&
         std::abs(std::remainder(*vehicle.yaw_rad - *at_last_.yaw_rad, 2 * std::numbers::pi)) >
             kTurnRad;
}

void PictureRun::add(const hal::VehicleState& vehicle, double now_s) {
  const Spacing spacing = since_last(vehicle, now_s);
  if (pictures_ > 0 && spacing.seconds < kSamePictureS) return;
  if (pictures_ > 0) {
    usual_ = {std::max(spacing.metres, latest_.metres), std::max(spacing.seconds, latest_.seconds)};
    latest_ = spacing;
  }
  ++pictures_;
  at_last_ = vehicle;
  last_s_ = now_s;
}

bool PictureRun::advance(const hal::VehicleState& vehicle, double now_s) {
  if (pictures_ == 0) return false;
  // At the first picture a multicopter may still have to turn onto its strip.
  const bool is_first = pictures_ == 1;
  const Spacing most = is_first ? Spacing{kFirstPictureM, kFirstPictureS}
                                : Spacing{kOverdue * usual_.metres, kOverdue * usual_.seconds};
  const Spacing gone = since_last(vehicle, now_s);
  // In the air, time alone ends nothing: the vehicle may have slowed down, or be waiting.
  const bool goes_by_distance = vehicle.is_armed != false && vehicle.position && at_last_.position;
  const bool is_overdue =
      gone.seconds > most.seconds && (!goes_by_distance || gone.metres > most.metres);
  if (is_overdue || (!is_first && has_turned(vehicle))) end();
  return pictures_ > 0;
}

}  // namespace swathe::firmware
