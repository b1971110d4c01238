#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "config/settings.hpp"
#include "hal/pose/mavlink.hpp"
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

/// What an autopilot says in MAVLink while it flies level and due north, at 10 m/s and 100 m above
/// home. It has no socket and no clock of its own.
class AutopilotModel {
 public:
  explicit AutopilotModel(AutopilotFaults faults);

  /// Takes what it has received, and gives what it sends now. `flown` is the time since it was
  /// switched on, and `scenario_time` the one that its faults go by.
  std::string advance(std::string_view received, std::chrono::nanoseconds flown,
                      std::chrono::nanoseconds scenario_time);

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
  hal::mavlink::Parser parser_;
  std::map<Kind, Stream> streams_;
  bool is_waiting_ = false;
  double flown_s_ = 0;
  double booted_s_ = 0;
  double fixed_s_ = 0;  ///< When it last knew its position.
  std::uint8_t sequence_ = 0;
};

}  // namespace swathe::sim
