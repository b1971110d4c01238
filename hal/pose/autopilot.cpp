#include "hal/pose/autopilot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace swathe::hal {
namespace {

using mavlink::Kind;

constexpr float kAttitudeRateHz = 50;
constexpr float kPositionRateHz = 20;
/// How fast the two clocks may drift apart. Crystals are several times better.
constexpr double kMostDrift = 2e-4;
/// A step back of this much is a reboot, not messages out of order.
constexpr double kRebootS = 1;

double seconds_of(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

PoseHistory::Values euler_angles(double w, double x, double y, double z) {
  return {std::atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
          std::asin(std::clamp(2 * (w * y - z * x), -1.0, 1.0)),
          std::atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))};
}

}  // namespace

Autopilot::Autopilot(const PoseOptions& options)
    : options_(options), system_(static_cast<std::uint8_t>(options.system)) {}

void Autopilot::hear(std::string_view bytes, std::chrono::nanoseconds now) {
  parser_.add(bytes);
  while (const std::optional<mavlink::Message> message = parser_.next()) {
    // Gimbals and other vehicles report attitudes too.
    if (message->component != mavlink::kAutopilot) continue;
    if (system_ == 0) system_ = message->system;
    if (message->system != system_) continue;
    if (message->kind == Kind::global_position_int) {
      note_position(*message, note_time(*message, seconds_of(now)));
    } else if (message->kind == Kind::attitude || message->kind == Kind::attitude_quaternion) {
      note_attitude(*message, note_time(*message, seconds_of(now)));
    }
  }
}

double Autopilot::note_time(const mavlink::Message& message, double now_s) {
  const double time_s = message.get<std::uint32_t>(0) * 1e-3;
  if (time_s < last_time_s_ - kRebootS) {
    history_.clear();
    clock_offset_s_.reset();
  }
  const double drift_s = kMostDrift * std::max(time_s - last_time_s_, 0.0);
  clock_offset_s_ = std::min(now_s - time_s, clock_offset_s_.value_or(INFINITY) + drift_s);
  last_time_s_ = time_s;
  return time_s;
}

void Autopilot::note_position(const mavlink::Message& message, double time_s) {
  ++positions_since_greeting_;
  const double latitude = message.get<std::int32_t>(4) * 1e-7;
  const double longitude = message.get<std::int32_t>(8) * 1e-7;
  const double altitude = message.get<std::int32_t>(options_.above_sea_level ? 12 : 16) * 1e-3;
  const bool has_fix = (latitude != 0 || longitude != 0) && std::abs(latitude) <= 90;
  if (has_fix) history_.add_position(time_s, {latitude, longitude, altitude});
}

void Autopilot::note_attitude(const mavlink::Message& message, double time_s) {
  ++attitudes_since_greeting_;
  const auto value = [&](std::size_t index) -> double { return message.get<float>(4 + 4 * index); };
  const PoseHistory::Values angles = message.kind == Kind::attitude
                                         ? PoseHistory::Values{value(0), value(1), value(2)}
                                         : euler_angles(value(0), value(1), value(2), value(3));
  if (std::isfinite(angles[0] + angles[1] + angles[2])) history_.add_attitude(time_s, angles);
}

std::string Autopilot::greeting() {
  if (system_ == 0) return {};
  std::string bytes = encode(mavlink::heartbeat(system_), sequence_++);
  const auto ask = [&](Kind kind, float rate_hz, unsigned& heard) {
    if (static_cast<float>(std::exchange(heard, 0)) >= rate_hz / 2) return;
    bytes += encode(mavlink::rate_request(system_, kind, rate_hz), sequence_++);
  };
  ask(Kind::attitude, kAttitudeRateHz, attitudes_since_greeting_);
  ask(Kind::global_position_int, kPositionRateHz, positions_since_greeting_);
  return bytes;
}

std::optional<Pose> Autopilot::pose_of(const LineInfo& line) const {
  if (!clock_offset_s_) return std::nullopt;
  return history_.at(seconds_of(line.time) - options_.delay_s - *clock_offset_s_,
                     options_.stale_after_s);
}

}  // namespace swathe::hal
