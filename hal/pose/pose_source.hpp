#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/condition/condition.hpp"
#include "hal/line/line_info.hpp"

namespace swathe::hal {

struct PoseOptions {
  std::string mavlink = {};  ///< udp://ADDRESS:PORT to listen on, or a serial port's path.
  std::size_t baud = 921600;
  std::size_t system = 0;        ///< The autopilot's id. 0: the first one heard.
  bool above_sea_level = false;  ///< Which of the autopilot's altitudes; otherwise above home.
  double delay_s = 0;            ///< From a line's exposure to the time that it is given.

  std::filesystem::path log = {};
  std::optional<double> first_line_s = {};  ///< In the log's time. Where absent, its first row's.

  double stale_after_s = 0.5;
};

/// Knows where the camera was.
class PoseSource {
 public:
  virtual ~PoseSource() = default;

  /// Nothing until both a position and an attitude are known. Never waits.
  virtual std::optional<Pose> pose_of(const LineInfo& line) const = 0;

  /// Of the parts "autopilot" and "fix". Any thread may ask, and it never waits.
  virtual std::vector<Condition> conditions() const { return {}; }

  /// The time since 1970 at which the monotonic clock read 0, if the source knows the date. Any
  /// thread may ask, and it never waits.
  virtual std::optional<std::chrono::nanoseconds> date_of_zero() const { return {}; }
};

}  // namespace swathe::hal
