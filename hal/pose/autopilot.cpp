#include "hal/pose/autopilot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "hal/pose/mavlink_bus.hpp"
#include "hal/pose/mavlink_command.hpp"
#include "hal/pose/quaternion.hpp"

namespace swathe::hal {
namespace {

using mavlink::Kind;

constexpr float kAttitudeRateHz = 50;
constexpr float kPositionRateHz = 20;
constexpr float kReceiverRateHz = 5;
constexpr float kGimbalRateHz = 20;
constexpr float kOccasionalRateHz = 2;

// MAV_TYPE
constexpr unsigned kAntennaTracker = 5;
constexpr unsigned kGroundStation = 6;
constexpr unsigned kGimbalType = 26;
// MAV_RESULT
constexpr unsigned kAccepted = 0;
constexpr unsigned kInProgress = 5;

/// For this long after the first quaternion, ATTITUDE may still take its place.
constexpr double kAttitudeChoiceS = 2;
constexpr std::size_t kKeptPings = 30;
/// A round trip that is this much longer than the least shows a queue on the link.
constexpr std::chrono::milliseconds kQueued{50};

double seconds_of(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

bool is_measurement(Kind kind) {
  return kind == Kind::attitude || kind == Kind::attitude_quaternion ||
         kind == Kind::global_position_int;
}

}  // namespace

Autopilot::Autopilot(const PoseOptions& options)
    : options_(options),
      system_(static_cast<std::uint8_t>(options.system)),
      gimbal_(options, kKeptMeasurements),
      streams_{{{Kind::attitude, kAttitudeRateHz},
                {Kind::global_position_int, kPositionRateHz},
                {Kind::gps_raw_int, kReceiverRateHz},
                {Kind::system_time, kOccasionalRateHz},
                {Kind::gimbal_device_attitude_status,
                 gimbal_.carries_camera() ? kGimbalRateHz : kOccasionalRateHz}}} {}

void Autopilot::hear(std::string_view bytes, std::chrono::nanoseconds now) {
  const double now_s = seconds_of(now);
  parser_.add(bytes);
  commands_.clear();
  while (const std::optional<mavlink::Message> message = parser_.next()) {
    if (message->kind == Kind::heartbeat) note_heartbeat(*message, now_s);
    if (message->kind == Kind::command_long || message->kind == Kind::command_int)
      commands_.push_back(*message);
    if (message->kind == Kind::gimbal_device_attitude_status) {
      if (message->system == system_ && gimbal_.note_status(*message, now_s)) {
        streams_[kGimbal].note_message(now_s);
      }
    } else if (is_from_autopilot(*message)) {
      if (is_silent(now_s)) note_contact(now_s);
      heard_s_ = now_s;
      ++messages_heard_;
      note_message(*message, now);
    }
  }
}

void Autopilot::note_heartbeat(const mavlink::Message& message, double now_s) {
  const unsigned type = message.get<std::uint8_t>(4);
  if (type == kGimbalType && message.system == system_) gimbal_.note_heartbeat();
  if (message.component != mavlink::kAutopilot || options_.system != 0) return;
  if (type == kGroundStation || type == kAntennaTracker) {
    if (vehicles_[message.system]) return;
    ground_systems_.set(message.system);
    if (message.system == system_) forget_system();
  } else if (message.get<std::uint8_t>(5) != mavlink::kNotAnAutopilot) {
    vehicles_.set(message.system);
    ground_systems_.reset(message.system);
    if (system_ == 0) system_ = message.system;
    if (message.system == system_) return;
    other_system_ = message.system;
    other_heard_s_ = now_s;
  }
}

/// For one that was taken for the autopilot by its poses, before its heartbeat said otherwise.
void Autopilot::forget_system() {
  Autopilot fresh(options_);
  fresh.parser_ = std::move(parser_);
  fresh.ground_systems_ = ground_systems_;
  fresh.started_s_ = started_s_;
  *this = std::move(fresh);
}

bool Autopilot::is_from_autopilot(const mavlink::Message& message) {
  // Gimbals and other vehicles report attitudes too.
  if (message.component != mavlink::kAutopilot || ground_systems_[message.system]) return false;
  if (system_ == 0 && is_measurement(message.kind)) system_ = message.system;
  if (system_ == 0 || message.system != system_) return false;
  return message.kind != Kind::heartbeat ||
         message.get<std::uint8_t>(5) != mavlink::kNotAnAutopilot;
}

void Autopilot::note_contact(double now_s) {
  contact_s_ = now_s;
  is_armed_.reset();
  for (MessageStream& stream : streams_) stream.ask_again();
}

void Autopilot::note_message(const mavlink::Message& message, std::chrono::nanoseconds now) {
  const double now_s = seconds_of(now);
  switch (message.kind) {
    case Kind::heartbeat:
      is_armed_ = (message.get<std::uint8_t>(6) & mavlink::kArmedFlag) != 0;
      return;
    case Kind::global_position_int:
      return note_position(message, now_s);
    case Kind::attitude:
    case Kind::attitude_quaternion:
      return note_attitude(message, now_s);
    case Kind::gps_raw_int:
      streams_[kReceiver].note_message(now_s);
      [[fallthrough]];
    case Kind::gps2_raw:
      return receiver_.note_report(message, clock_.newest_s());
    case Kind::system_time:
      streams_[kDate].note_message(now_s);
      if (receiver_.quality() != SatelliteFix::Quality::none) date_.note(message, now);
      return;
    case Kind::command_ack:
      return note_answer(message);
    case Kind::timesync:
      return note_echo(message, now);
    default:
      return;
  }
}

double Autopilot::note_time(const mavlink::Message& message, double now_s) {
  const RemoteClock::Stamp stamp = clock_.note(message.get<std::uint32_t>(0), now_s);
  if (stamp.restarted) {
    history_.clear();
    receiver_.note_reboot();
    rebooted_s_ = now_s;
    note_contact(now_s);
  }
  return stamp.time_s;
}

void Autopilot::note_position(const mavlink::Message& message, double now_s) {
  const double time_s = note_time(message, now_s);
  const double latitude = message.get<std::int32_t>(4) * 1e-7;
  const double longitude = message.get<std::int32_t>(8) * 1e-7;
  const double altitude = message.get<std::int32_t>(options_.above_sea_level ? 12 : 16) * 1e-3;
  has_place_ =
      (latitude != 0 || longitude != 0) && std::abs(latitude) <= 90 && std::abs(longitude) <= 180;
  if (has_place_) {
    if (!history_.try_add_position(time_s, {latitude, longitude, altitude})) return;
    receiver_.note_position(time_s);
    last_position_ = message;
  }
  streams_[kPosition].note_message(now_s);
}

// ArduPlane's two messages differ by its pitch trim, so a flight keeps to one of them.
void Autopilot::note_attitude(const mavlink::Message& message, double now_s) {
  const double time_s = note_time(message, now_s);
  const bool is_euler = message.kind == Kind::attitude;
  const PoseHistory::Values angles =
      is_euler ? PoseHistory::Values{message.get<float>(4), message.get<float>(8),
                                     message.get<float>(12)}
               : Quaternion::of(message).euler_angles();
  MessageStream& stream = streams_[kAttitude];
  if (message.kind != stream.kind()) {
    if (first_attitude_s_ && !(is_euler && now_s - *first_attitude_s_ < kAttitudeChoiceS)) return;
    stream = {message.kind, kAttitudeRateHz};
    history_.clear_attitudes();
  }
  if (!first_attitude_s_) first_attitude_s_ = now_s;
  if (!history_.try_add_attitude(time_s, angles)) return;
  stream.note_message(now_s);
  yaw_rad_ = angles[2];
}

void Autopilot::note_answer(const mavlink::Message& message) {
  const unsigned result = message.get<std::uint8_t>(2);
  const unsigned addressee = message.get<std::uint8_t>(9);  // 0 in MAVLink 1.
  if (message.get<std::uint16_t>(0) != mavlink::kSetMessageInterval || result == kInProgress ||
      (addressee != 0 && addressee != mavlink::kOnboardComputer) || unanswered_.empty()) {
    return;
  }
  streams_[unanswered_.front()].note_answer(result == kAccepted);
  unanswered_.pop_front();
}

// Late messages mean a queue on the link, or a clock that stood still. Only a queue keeps on
// delaying the echoes of TIMESYNC too.
void Autopilot::note_echo(const mavlink::Message& message, std::chrono::nanoseconds now) {
  const std::chrono::nanoseconds sent(message.get<std::int64_t>(8));
  if (std::ranges::count(pings_, sent) == 0) return;
  least_round_trip_ = std::min(least_round_trip_, now - sent);
  const double now_s = seconds_of(now);
  if (now - sent < least_round_trip_ + kQueued) {
    queued_since_s_.reset();
  } else if (!queued_since_s_) {
    queued_since_s_ = now_s;
  } else if (now_s - *queued_since_s_ > 0.5) {
    clock_.blame_link_until(now_s + MessageStream::kSilentS);
  }
}

std::string Autopilot::request(Stream stream) {
  const std::optional<float> rate_hz = streams_[stream].next_request_hz();
  if (!rate_hz) return {};
  unanswered_.push_back(stream);
  return encode(mavlink::rate_request(system_, streams_[stream].kind(), *rate_hz), sequence_++);
}

std::string Autopilot::greeting() {
  // PX4 on USB says nothing until it hears a heartbeat. Most vehicles are system 1.
  std::string bytes = encode(mavlink::heartbeat(std::max<std::uint8_t>(system_, 1)), sequence_++);
  unanswered_.clear();
  if (system_ == 0) return bytes;
  for (const Stream stream : {kAttitude, kPosition}) bytes += request(stream);
  return bytes;
}

std::string Autopilot::enquiry(std::chrono::nanoseconds now) {
  if (is_silent(now)) return {};
  if (pings_.size() == kKeptPings) pings_.pop_front();
  pings_.push_back(now);
  mavlink::Message ping{Kind::timesync, system_, mavlink::kOnboardComputer};
  ping.set<std::int64_t>(8, now.count());
  std::string bytes = encode(ping, sequence_++);
  for (const Stream stream : {kReceiver, kDate}) bytes += request(stream);
  if (gimbal_.mount() != GimbalMount::none) bytes += request(kGimbal);
  return bytes;
}

std::string Autopilot::frame(const mavlink::Message& message) {
  const bool is_own = message.component == mavlink::kOnboardComputer;
  return encode(message, is_own ? sequence_++ : camera_sequence_++);
}

VehicleState Autopilot::vehicle(std::chrono::nanoseconds now) const {
  using Contact = VehicleState::Contact;
  const double now_s = seconds_of(now);
  const bool is_early = now_s - started_s_.value_or(now_s) < kFirstWordS;
  if (is_early && !is_armed_) return {system_, Contact::awaited};
  if (is_silent(now_s)) return {system_, Contact::silent};
  VehicleState state{system_, Contact::heard, is_armed_};
  const bool has_fix = has_place_ && !(options_.require_fix && receiver_.is_lost());
  if (has_fix && streams_[kPosition].is_coming(now_s)) {
    state.position = {last_position_.get<std::int32_t>(4) * 1e-7,
                      last_position_.get<std::int32_t>(8) * 1e-7,
                      last_position_.get<std::int32_t>(16) * 1e-3};
  }
  if (streams_[kAttitude].is_coming(now_s)) state.yaw_rad = yaw_rad_;
  return state;
}

std::optional<Pose> Autopilot::pose_of(const LineInfo& line) const {
  const double local_s = seconds_of(line.time) - options_.delay_s;
  const std::optional<RemoteClock::Reading> reading = clock_.at(local_s);
  if (!reading) return std::nullopt;
  std::optional<Pose> pose = history_.at(reading->time_s, options_.stale_after_s);
  if (!pose) return std::nullopt;
  pose->stale = pose->stale || !reading->certain ||
                (options_.require_fix && receiver_.was_lost_at(reading->time_s));
  return gimbal_.camera_pose(*pose, local_s);
}

}  // namespace swathe::hal
