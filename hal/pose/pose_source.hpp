#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/condition/condition.hpp"
#include "hal/line/line_info.hpp"
#include "hal/text/enum_setting.hpp"

namespace swathe::hal {

/// Whether a gimbal carries the camera, and if so where the camera looks at its zero angles.
enum class GimbalMount { unknown, none, forward, down };

constexpr std::array<std::string_view, 4> setting_names(GimbalMount /*any*/) {
  return {"unknown", "none", "forward", "down"};
}

/// The reason of a good condition that is too early to judge.
inline constexpr const char* kListening = "listening";

struct PoseOptions {
  /// udp://ADDRESS:PORT to listen on, udpout:// or tcp:// to call, or a serial port's path.
  std::string mavlink = {};
  std::size_t baud = 921600;
  std::size_t system = 0;        ///< The autopilot's id. 0: the first one heard.
  bool above_sea_level = false;  ///< Which of the autopilot's altitudes; otherwise above home.
  double delay_s = 0;            ///< From a line's exposure to the time that it is given.

  std::filesystem::path log = {};
  std::optional<double> first_line_s = {};  ///< In the log's time. Where absent, its first row's.

  double stale_after_s = 0.5;

  bool require_fix = true;  ///< Poses are stale while the satellite receiver has no 3D fix.
  EnumSetting<GimbalMount> gimbal = GimbalMount::unknown;
  std::size_t gimbal_id = 0;  ///< 1 to 6 for the autopilot's own, or a component. 0: the only one.

  std::filesystem::path attitude_log = {};  ///< Where `log` has only the positions.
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
