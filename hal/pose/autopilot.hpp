#pragma once

#include <array>
#include <bitset>
#include <chrono>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/pose/autopilot_date.hpp"
#include "hal/pose/gimbal.hpp"
#include "hal/pose/mavlink.hpp"
#include "hal/pose/message_stream.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"
#include "hal/pose/remote_clock.hpp"
#include "hal/pose/satellite_fix.hpp"

namespace swathe::hal {

struct VehicleState;

/// What an autopilot has said, and what to say to it. It has no port, thread or clock of its own,
/// and is for one thread at a time.
///
/// Measurements are placed by the autopilot's own stamps, so one that is held up does no harm.
class Autopilot final : public PoseSource {
 public:
  /// Of each kind: over five minutes at the rate asked for.
  static constexpr std::size_t kKeptMeasurements = 16384;

  explicit Autopilot(const PoseOptions& options);

  void hear(std::string_view bytes, std::chrono::nanoseconds now);
  /// How many messages have come from the autopilot itself.
  std::uint64_t messages_heard() const { return messages_heard_; }
  bool is_silent(std::chrono::nanoseconds now) const {
    return is_silent(std::chrono::duration<double>(now).count());
  }

  /// To be sent once a second: a heartbeat, and a request for poses if they come too rarely.
  std::string greeting();
  /// To be sent after each greeting: requests for what shows whether poses can be trusted.
  std::string enquiry(std::chrono::nanoseconds now);

  /// The commands that the last `hear` found, whoever sent them and whomever they are for.
  const std::vector<mavlink::Message>& commands() const { return commands_; }
  VehicleState vehicle(std::chrono::nanoseconds now) const;
  /// For a message of the onboard computer or of a camera, each of which numbers its own.
  std::string frame(const mavlink::Message& message);

  /// Brings the conditions up to date. The first call begins the wait for the autopilot.
  void assess(std::chrono::nanoseconds now);

  std::optional<Pose> pose_of(const LineInfo& line) const override;
  std::vector<Condition> conditions() const override { return {own_.condition, fix_.condition}; }
  std::optional<std::chrono::nanoseconds> date_of_zero() const override {
    return date_.date_of_zero();
  }

 private:
  static constexpr double kFirstWordS = 5;
  static constexpr double kNever = -std::numeric_limits<double>::infinity();

  enum Stream : std::uint8_t { kAttitude, kPosition, kReceiver, kDate, kGimbal };

  /// A fault shows for some seconds before an equal one replaces it, and stays for some seconds
  /// after it was last seen. A worse one replaces it at once.
  struct HeldCondition {
    Condition condition;
    double began_s = kNever;
    double seen_s = kNever;

    void update(Condition latest, double now_s);
  };

  void note_heartbeat(const mavlink::Message& message, double now_s);
  void forget_system();
  bool is_from_autopilot(const mavlink::Message& message);
  void note_contact(double now_s);
  void note_message(const mavlink::Message& message, std::chrono::nanoseconds now);
  double note_time(const mavlink::Message& message, double now_s);
  void note_position(const mavlink::Message& message, double now_s);
  void note_attitude(const mavlink::Message& message, double now_s);
  void note_answer(const mavlink::Message& message);
  void note_echo(const mavlink::Message& message, std::chrono::nanoseconds now);
  std::string request(Stream stream);

  bool is_silent(double now_s) const { return now_s - heard_s_ >= MessageStream::kSilentS; }
  bool is_settling(double now_s) const;
  bool lacks_fix() const;
  std::optional<Condition> missing_stream() const;
  std::optional<Condition> doubtful_source(double now_s) const;
  std::optional<Condition> slow_stream(double now_s) const;
  Condition own_condition(double now_s) const;
  Condition fix_condition(double now_s) const;

  PoseOptions options_;
  mavlink::Parser parser_;
  std::uint8_t system_;
  std::bitset<256> vehicles_;  ///< By their heartbeats, as are the next.
  std::bitset<256> ground_systems_;
  std::uint8_t sequence_ = 0;
  std::uint8_t camera_sequence_ = 0;
  std::vector<mavlink::Message> commands_;
  std::optional<bool> is_armed_;
  mavlink::Message last_position_;
  double yaw_rad_ = 0;

  RemoteClock clock_;
  PoseHistory history_{kKeptMeasurements};  ///< In the autopilot's seconds.
  SatelliteFix receiver_;
  Gimbal gimbal_;
  AutopilotDate date_;

  std::array<MessageStream, 5> streams_;
  std::deque<Stream> unanswered_;  ///< Answers name no stream, but come in order.
  std::deque<std::chrono::nanoseconds> pings_;
  std::chrono::nanoseconds least_round_trip_ = std::chrono::hours(1);
  std::optional<double> queued_since_s_;

  std::uint64_t messages_heard_ = 0;
  std::optional<double> started_s_;
  double heard_s_ = kNever;
  double contact_s_ = kNever;  ///< When it was first heard after a silence or a reboot.
  double rebooted_s_ = kNever;
  bool has_place_ = true;  ///< False if its last position was zeros, or no place on Earth.
  double other_heard_s_ = kNever;
  std::uint8_t other_system_ = 0;
  std::optional<double> first_attitude_s_;
  HeldCondition own_{{"autopilot", PartState::good, kListening}};
  HeldCondition fix_{{"fix", PartState::good, kListening}};
};

}  // namespace swathe::hal
