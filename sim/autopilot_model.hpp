#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/settings.hpp"
#include "hal/pose/mavlink.hpp"
#include "sim/expectations.hpp"
#include "sim/survey_triggers.hpp"
#include "sim/timing.hpp"

namespace swathe::sim {

/// How a stand-in autopilot behaves, and what goes wrong with it.
struct AutopilotFaults {
  bool present = false;  ///< For one with no other trait.
  bool gives_date = false;
  bool waits_for_heartbeat = false;
  std::optional<double> most_rate_hz = {};  ///< It refuses to send any message more often.
  double clock_rate = 1;                    ///< Its seconds in one real second.
  Spans silent = {};
  Spans no_fix = {};
  Spans poor_fix = {};
  Moments reboots = {};
  Spans gimbal = {};  ///< While it reports a gimbal.
  double gimbal_roll_deg = 10;

  bool operator==(const AutopilotFaults&) const = default;
};

/// Declares the keys of the section `autopilot`.
void read_autopilot_faults(config::Settings& settings, AutopilotFaults& faults);

/// What an autopilot says in MAVLink while it flies a survey, or else level and due north, at 10
/// m/s and 100 m above home. It has no socket and no clock of its own.
class AutopilotModel {
 public:
  /// `survey` may be null, and must outlive it.
  AutopilotModel(AutopilotFaults faults, const Survey* survey);

  /// Takes what it has received, and gives what it sends now. `flown` is the time since it was
  /// switched on, and `scenario_time` the one that its faults go by.
  std::string advance(std::string_view received, std::chrono::nanoseconds flown,
                      std::chrono::nanoseconds scenario_time);

  /// The texts for the pilot that have come since the last call.
  std::vector<HeardEvent> take_told_pilot() { return std::exchange(told_pilot_, {}); }

 private:
  using Kind = hal::mavlink::Kind;
  using Message = hal::mavlink::Message;

  /// A message that is sent regularly.
  struct Stream {
    double interval_s = 1;
    double due_s = 0;
  };

  void boot();
  Message answer(const Message& command);
  /// Nothing for a message that it does not have at this time.
  std::optional<Message> compose(Kind kind, std::chrono::nanoseconds scenario_time) const;

  AutopilotFaults faults_;
  const Survey* survey_;
  SurveyTriggers triggers_;
  Survey::State state_;
  hal::Pose last_fix_;
  std::vector<HeardEvent> told_pilot_;
  hal::mavlink::Parser parser_;
  std::map<Kind, Stream> streams_;
  bool is_waiting_ = false;
  double flown_s_ = 0;
  double booted_s_ = 0;
  std::uint8_t sequence_ = 0;
};

}  // namespace swathe::sim
