// How an Autopilot judges itself and its fix.

#include <cmath>
#include <utility>

#include "hal/pose/autopilot.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

/// Time for requests to be refused, lowered and met.
constexpr double kSettlingS = 6;
constexpr double kFaultHeldS = 3;
constexpr double kNewsHeldS = 10;
constexpr double kLeastAttitudeHz = 8;
constexpr double kLeastPositionHz = 1.9;
constexpr double kMostRateError = 0.01;

Condition autopilot_is(PartState state, const char* reason = "", std::string text = {}) {
  return {"autopilot", state, reason, std::move(text)};
}

Condition fix_is(PartState state, const char* reason = "", std::string text = {}) {
  return {"fix", state, reason, std::move(text)};
}

std::string in_hundredths(double value) {
  return format_number(std::round(value * 100) / 100);
}

}  // namespace

void Autopilot::HeldCondition::update(Condition latest, double now_s) {
  if (latest.state != condition.state || latest.reason != condition.reason) {
    const double held_from_s = latest.state == condition.state ? began_s : seen_s;
    const bool held = condition.state != PartState::good && now_s - held_from_s < kFaultHeldS;
    if (held && latest.state <= condition.state) return;
    condition = std::move(latest);
    began_s = now_s;
  }
  seen_s = now_s;
}

void Autopilot::assess(std::chrono::nanoseconds now) {
  const double now_s = std::chrono::duration<double>(now).count();
  if (!started_s_) started_s_ = now_s;
  if (messages_heard_ == 0 && now_s - *started_s_ < kFirstWordS) return;
  own_.update(own_condition(now_s), now_s);
  fix_.update(fix_condition(now_s), now_s);
}

bool Autopilot::is_settling(double now_s) const {
  return now_s - contact_s_ < kSettlingS;
}

bool Autopilot::lacks_fix() const {
  return !has_place_ ||
         (options_.require_fix && receiver_.quality() == SatelliteFix::Quality::none);
}

Condition Autopilot::own_condition(double now_s) const {
  if (is_silent(now_s)) {
    const std::string who =
        system_ == 0 ? "no autopilot is heard" : "system " + std::to_string(system_) + " is silent";
    return autopilot_is(PartState::failed, "silent",
                        who +
                            ", so lines get no fresh poses; check the cable, pose.mavlink, "
                            "pose.baud and pose.system");
  }
  if (gimbal_.is_unassigned()) {
    return autopilot_is(PartState::failed, "gimbal_unassigned",
                        gimbal_.carries_camera()
                            ? "several gimbals are heard, so poses are stale; set pose.gimbal_id"
                            : "a gimbal is heard, so poses are stale; set pose.gimbal to none if "
                              "it does not carry this camera, or else to forward or down");
  }
  const std::optional<Condition> missing = missing_stream();
  if (missing && !is_settling(now_s)) return *missing;
  if (const std::optional<Condition> doubt = doubtful_source(now_s)) return *doubt;
  const std::optional<Condition> slow = slow_stream(now_s);
  if (slow && !is_settling(now_s)) return *slow;
  const bool proven = !missing && !slow && streams_[kAttitude].rate_hz();
  return autopilot_is(PartState::good, !proven && is_settling(now_s) ? kListening : "");
}

/// As of the last message, so that a link that breaks is not first taken for a stream that stops.
std::optional<Condition> Autopilot::missing_stream() const {
  const auto lacks = [](const char* reason, const std::string& message) {
    return autopilot_is(PartState::failed, reason,
                        "the autopilot sends no usable " + message +
                            ", though asked; turn that stream on for this port");
  };
  if (!streams_[kAttitude].is_coming(heard_s_)) {
    const bool is_euler = streams_[kAttitude].kind() == mavlink::Kind::attitude;
    return lacks("no_attitude", is_euler ? "ATTITUDE" : "ATTITUDE_QUATERNION");
  }
  // PX4 sends no position without a fix, which is the other part's fault.
  if (!streams_[kPosition].is_coming(heard_s_) && !lacks_fix()) {
    return lacks("no_position", "GLOBAL_POSITION_INT");
  }
  if (!gimbal_.carries_camera() || streams_[kGimbal].is_coming(heard_s_)) return std::nullopt;
  return autopilot_is(PartState::failed, "no_gimbal",
                      "the gimbal is silent or reports a fault, so poses are stale; check it, "
                      "pose.gimbal and pose.gimbal_id");
}

std::optional<Condition> Autopilot::doubtful_source(double now_s) const {
  if (now_s - rebooted_s_ < kNewsHeldS) {
    return autopilot_is(PartState::degraded, "rebooted",
                        "the autopilot has restarted; its home, and so altitudes, may have moved");
  }
  if (now_s - other_heard_s_ < kNewsHeldS) {
    return autopilot_is(PartState::degraded, "several_systems",
                        "poses are from system " + std::to_string(system_) + ", but system " +
                            std::to_string(other_system_) + " is heard too; set pose.system");
  }
  if (clock_.is_late()) {
    return autopilot_is(PartState::degraded, "late",
                        "the autopilot's messages come late, or its clock has jumped; if this "
                        "lasts, raise the link's speed or turn other streams off");
  }
  if (std::abs(clock_.rate() - 1) <= kMostRateError) return std::nullopt;
  return autopilot_is(PartState::degraded, "clock_rate",
                      "the autopilot's clock runs at " + in_hundredths(clock_.rate()) +
                          " of real time, as a simulator's may; poses allow for that");
}

std::optional<Condition> Autopilot::slow_stream(double now_s) const {
  const auto check = [&](Stream stream, double least_hz,
                         const std::string& what) -> std::optional<Condition> {
    const double rate_hz = streams_[stream].rate_hz().value_or(least_hz);
    if (rate_hz >= least_hz || !streams_[stream].is_coming(now_s)) return std::nullopt;
    return autopilot_is(PartState::degraded, "low_rate",
                        "only " + in_hundredths(rate_hz) + " " + what +
                            " come each second, so poses miss quick motion; raise the stream's "
                            "rate or the link's speed");
  };
  if (auto slow = check(kAttitude, kLeastAttitudeHz, "attitudes")) return slow;
  if (auto slow = check(kPosition, kLeastPositionHz, "positions")) return slow;
  if (!gimbal_.carries_camera()) return std::nullopt;
  return check(kGimbal, kLeastPositionHz, "gimbal attitudes");
}

Condition Autopilot::fix_condition(double now_s) const {
  using Quality = SatelliteFix::Quality;
  if (lacks_fix()) {
    return fix_is(PartState::failed, "no_fix",
                  "the autopilot has no position fix, so lines get no fresh poses; wait for "
                  "satellites, or check the antenna");
  }
  if (!options_.require_fix) return fix_is(PartState::good);
  if (is_silent(now_s)) {
    return fix_is(PartState::degraded, "unreported",
                  "the fix is unknown while the autopilot is silent");
  }
  if (!streams_[kReceiver].is_coming(heard_s_)) {
    if (is_settling(now_s)) return fix_is(PartState::good, kListening);
    return fix_is(PartState::degraded, "unreported",
                  "no GPS_RAW_INT comes, so a lost fix would go unnoticed");
  }
  if (receiver_.quality() == Quality::good) return fix_is(PartState::good);
  return fix_is(PartState::degraded, "poor_fix",
                receiver_.is_lost() ? "the fix is only 2D, so poses are stale"
                                    : "the fix has few satellites or a high HDOP, so positions "
                                      "may be many metres off");
}

}  // namespace swathe::hal
