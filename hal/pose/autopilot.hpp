#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "hal/pose/mavlink.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::hal {

/// What an autopilot has said, and what to say to it. It has no port, thread or clock of its own.
///
/// The autopilot stamps its measurements with its own clock. The message that took the least time
/// to arrive ties that clock to ours, so a message that is held up is still placed rightly.
class Autopilot final : public PoseSource {
 public:
  /// Of each kind: over five minutes at the rate asked for.
  static constexpr std::size_t kKeptMeasurements = 16384;

  explicit Autopilot(const PoseOptions& options);

  void hear(std::string_view bytes, std::chrono::nanoseconds now);

  /// To be sent once a second: a heartbeat, and a request for whatever comes too rarely.
  std::string greeting();

  std::optional<Pose> pose_of(const LineInfo& line) const override;

 private:
  double note_time(const mavlink::Message& message, double now_s);
  void note_position(const mavlink::Message& message, double time_s);
  void note_attitude(const mavlink::Message& message, double time_s);

  PoseOptions options_;
  mavlink::Parser parser_;
  PoseHistory history_{kKeptMeasurements};  ///< In the autopilot's seconds.
  std::uint8_t system_;
  std::uint8_t sequence_ = 0;
  std::optional<double> clock_offset_s_;  ///< Our time less the autopilot's.
  double last_time_s_ = 0;
  unsigned positions_since_greeting_ = 0;
  unsigned attitudes_since_greeting_ = 0;
};

}  // namespace swathe::hal
