#pragma once

#include <cstdint>
#include <vector>

#include "hal/pose/mavlink_command.hpp"
#include "sim/survey.hpp"

namespace swathe::sim {

/// The commands that an autopilot sends its camera over an ordinary survey plan, which sets a
/// trigger distance where each strip begins and clears it where the strip ends.
///
/// PX4 passes those two on, and asks for each picture too. ArduPilot asks only for the pictures,
/// and only of a camera that has told it that it can take them.
class SurveyTriggers {
 public:
  using Message = hal::mavlink::Message;

  explicit SurveyTriggers(const SurveyOptions& options)
      : manner_(options.manner()), distance_m_(options.trigger_distance_m) {}

  /// Each gives what the autopilot sends in turn.
  std::vector<Message> hear(const Message& message);
  std::vector<Message> advance(const Survey::State& state);

 private:
  void take_picture(std::vector<Message>& out);

  Manner manner_;
  double distance_m_;
  bool has_camera_ = false;
  bool is_on_strip_ = false;
  double last_picture_m_ = 0;
  std::uint32_t pictures_ = 0;
};

}  // namespace swathe::sim
