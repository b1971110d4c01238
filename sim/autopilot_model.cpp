#include "sim/autopilot_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace swathe::sim {
namespace {

using hal::mavlink::Kind;
using hal::mavlink::Message;

constexpr std::int32_t kHomeAltitudeMm = 200'000;
constexpr float kHeightM = 100;
constexpr double kSpeedMPerS = 10;
constexpr double kMetresPerDegree = 111'043;  ///< Of latitude, at home.
/// It was switched on before the payload, so that a reboot takes its clock well back.
constexpr double kUptimeAtStartS = 60;

Message from_autopilot(Kind kind) {
  return {kind, 1, hal::mavlink::kAutopilot};
}

Message heartbeat_message(bool is_px4, bool is_armed) {
  Message message = from_autopilot(Kind::heartbeat);
  message.set<std::uint8_t>(4, 2);                // MAV_TYPE_QUADROTOR
  message.set<std::uint8_t>(5, is_px4 ? 12 : 3);  // MAV_AUTOPILOT_PX4 or _ARDUPILOTMEGA
  message.set<std::uint8_t>(6, is_armed ? hal::mavlink::kArmedFlag : 0);
  message.set<std::uint8_t>(7, 4);  // MAV_STATE_ACTIVE
  message.set<std::uint8_t>(8, 3);  // The protocol's minor version.
  return message;
}

Message attitude_message(std::uint32_t boot_ms, const hal::Pose& pose) {
  Message message = from_autopilot(Kind::attitude);
  message.set(0, boot_ms);
  message.set(4, std::array{pose.roll_rad, pose.pitch_rad, pose.yaw_rad});
  return message;
}

Message position_message(std::uint32_t boot_ms, const hal::Pose& pose) {
  const auto scaled = [](double degrees) { return std::int32_t(std::lround(degrees * 1e7)); };
  const auto height_mm = static_cast<std::int32_t>(std::lround(1000 * pose.altitude_m));
  Message message = from_autopilot(Kind::global_position_int);
  message.set(0, boot_ms);
  message.set(4, scaled(pose.latitude_deg));
  message.set(8, scaled(pose.longitude_deg));
  message.set(12, kHomeAltitudeMm + height_mm);
  message.set(16, height_mm);
  return message;
}

Survey::State due_north(double flown_s) {
  const double latitude_deg = kHomeLatitudeDeg + kSpeedMPerS * flown_s / kMetresPerDegree;
  return {.pose = {std::min(latitude_deg, 90.0), kHomeLongitudeDeg, kHeightM}};
}

/// GPS_FIX_TYPE
enum class Fix : std::uint8_t { none = 1, without_altitude = 2, full = 3 };

Message fix_message(Fix fix) {
  Message message = from_autopilot(Kind::gps_raw_int);
  message.set<std::uint16_t>(20, 100);  // HDOP, in hundredths.
  message.set(28, fix);
  message.set<std::uint8_t>(29, fix == Fix::full ? 12 : 3);  // Satellites.
  return message;
}

Message date_message(std::uint32_t boot_ms) {
  const auto date = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  Message message = from_autopilot(Kind::system_time);
  message.set<std::int64_t>(0, date.time_since_epoch().count());
  message.set(8, boot_ms);
  return message;
}

Message gimbal_message(std::uint32_t boot_ms, double roll_deg) {
  const double half_angle = roll_deg * std::numbers::pi / 360;
  Message message = from_autopilot(Kind::gimbal_device_attitude_status);
  message.set(0, boot_ms);
  message.set(4, static_cast<float>(std::cos(half_angle)));
  message.set(8, static_cast<float>(std::sin(half_angle)));
  message.set<std::uint16_t>(36, 32);  // GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME
  return message;
}

}  // namespace

void read_autopilot_faults(config::Settings& settings, AutopilotFaults& faults) {
  settings.flag("autopilot.present", faults.present);
  settings.flag("autopilot.gives_date", faults.gives_date);
  settings.flag("autopilot.waits_for_heartbeat", faults.waits_for_heartbeat);
  settings.limit("autopilot.most_rate_hz", faults.most_rate_hz, 0, 1000);
  settings.number("autopilot.clock_rate", faults.clock_rate, 0.1, 10);
  read_times(settings, "autopilot.silent", faults.silent);
  read_times(settings, "autopilot.no_fix", faults.no_fix);
  read_times(settings, "autopilot.poor_fix", faults.poor_fix);
  read_times(settings, "autopilot.reboots_at_s", faults.reboots);
  read_times(settings, "autopilot.gimbal", faults.gimbal);
  settings.number("autopilot.gimbal_roll_deg", faults.gimbal_roll_deg, -90, 90);
}

AutopilotModel::AutopilotModel(AutopilotFaults faults, const Survey* survey)
    : faults_(std::move(faults)),
      survey_(survey),
      triggers_(survey != nullptr ? survey->options() : SurveyOptions{}) {
  boot();
  booted_s_ = -kUptimeAtStartS;
}

/// The attitude and the position are sent only on request, which a reboot forgets.
void AutopilotModel::boot() {
  streams_ = {{Kind::heartbeat, {1}},
              {Kind::system_time, {1}},
              {Kind::gps_raw_int, {0.2}},
              {Kind::gimbal_device_attitude_status, {0.1}}};
  is_waiting_ = faults_.waits_for_heartbeat;
  booted_s_ = flown_s_;
}

std::string AutopilotModel::advance(std::string_view received, std::chrono::nanoseconds flown,
                                    std::chrono::nanoseconds scenario_time) {
  flown_s_ = seconds_in(flown);
  state_ = survey_ != nullptr ? survey_->at(seconds_in(scenario_time)) : due_north(flown_s_);
  if (!faults_.no_fix.contain(scenario_time)) last_fix_ = state_.pose;
  const std::vector<Message> triggers = triggers_.advance(state_);
  if (faults_.reboots.take_due(scenario_time)) boot();
  if (faults_.silent.contain(scenario_time)) return {};

  std::string sent;
  for (const Message& command : triggers) sent += encode(command, sequence_++);
  parser_.add(received);
  while (const std::optional<Message> message = parser_.next()) {
    if (message->kind == Kind::heartbeat) is_waiting_ = false;
    if (message->kind == Kind::statustext) {
      const std::string_view text(&message->payload[1], hal::mavlink::kStatusTextBytes);
      told_pilot_.push_back(
          {seconds_in(scenario_time), "pilot", "", std::string(text.substr(0, text.find('\0')))});
    }
    for (const Message& request : triggers_.hear(*message)) sent += encode(request, sequence_++);
    if (message->kind == Kind::command_long && !is_waiting_) {
      sent += encode(answer(*message), sequence_++);
    }
  }
  if (is_waiting_) return {};
  for (auto& [kind, stream] : streams_) {
    if (flown_s_ < stream.due_s) continue;
    stream.due_s = std::max(stream.due_s, flown_s_ - stream.interval_s / 2) + stream.interval_s;
    if (const auto message = compose(kind, scenario_time)) sent += encode(*message, sequence_++);
  }
  return sent;
}

Message AutopilotModel::answer(const Message& command) {
  using hal::mavlink::Result;
  const auto name = command.get<std::uint16_t>(28);
  Result result = Result::unsupported;
  if (name == hal::mavlink::kSetMessageInterval) {
    const double interval_s = command.get<float>(4) * 1e-6;
    const bool accepts =
        interval_s > 0 && 1 / interval_s <= faults_.most_rate_hz.value_or(INFINITY);
    if (accepts) streams_[static_cast<Kind>(command.get<float>(0))].interval_s = interval_s;
    result = accepts ? Result::accepted : Result::denied;
  }
  Message acknowledgement = from_autopilot(Kind::command_ack);
  acknowledgement.set(0, name);
  acknowledgement.set(2, result);
  return acknowledgement;
}

std::optional<Message> AutopilotModel::compose(Kind kind,
                                               std::chrono::nanoseconds scenario_time) const {
  const auto boot_ms =
      static_cast<std::uint32_t>(std::llround(1000 * (flown_s_ - booted_s_) * faults_.clock_rate));
  Fix fix = faults_.poor_fix.contain(scenario_time) ? Fix::without_altitude : Fix::full;
  if (faults_.no_fix.contain(scenario_time)) fix = Fix::none;

  if (kind == Kind::heartbeat) {
    return heartbeat_message(survey_ != nullptr && survey_->options().manner() == Manner::px4,
                             state_.phase != Survey::Phase::parked);
  }
  if (kind == Kind::attitude) return attitude_message(boot_ms, state_.pose);
  // Without a fix it repeats its last position under new times, as ArduPilot does.
  if (kind == Kind::global_position_int) return position_message(boot_ms, last_fix_);
  if (kind == Kind::gps_raw_int) return fix_message(fix);
  if (kind == Kind::system_time && faults_.gives_date && fix != Fix::none) {
    return date_message(boot_ms);
  }
  if (kind == Kind::gimbal_device_attitude_status && faults_.gimbal.contain(scenario_time)) {
    return gimbal_message(boot_ms, faults_.gimbal_roll_deg);
  }
  return std::nullopt;
}

}  // namespace swathe::sim
