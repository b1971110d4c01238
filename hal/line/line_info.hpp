#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hal/line/geometry.hpp"
#include "hal/line/line_format.hpp"
#include "hal/line/place.hpp"

namespace swathe::hal {

/// Where the camera was and how it was turned (X front, Y right, Z down).
struct Pose {
  double latitude_deg = 0;
  double longitude_deg = 0;
  float altitude_m = 0;
  float roll_rad = 0;
  float pitch_rad = 0;
  float yaw_rad = 0;
  bool stale = false;  ///< No measurement was near enough in time, so this is an old one.

  bool operator==(const Pose&) const = default;
};

struct LineInfo {
  std::uint64_t sequence = 0;       ///< From 0. A gap means that lines were lost.
  std::chrono::nanoseconds time{};  ///< Of capture, on the monotonic clock.
  std::optional<Pose> pose = {};
  bool valid = false;  ///< False for a lost or damaged line; its bytes mean nothing.
  std::optional<std::uint32_t> tier = {};  ///< In a recording, the one that mapped it in flight.
  bool paused = false;  ///< Not valid, because it went by while capture was stopped.
  /// Its exposure over the sensor's usual one, which is what the calibration knows.
  float relative_exposure = 1;
};

/// What stays the same for as long as a sensor is open.
struct SensorInfo {
  LineFormat format;
  std::vector<double> wavelengths_nm = {};  ///< Empty where unknown.
  std::optional<double> no_data = {};       ///< The stored value that marks a missing sample.
  std::optional<std::uint64_t> lines = {};  ///< How many will come, where that is known.
  std::string map_info = {};                ///< ENVI's `map info`, without its braces.
  std::string coordinate_system = {};       ///< ENVI's `coordinate system string`, likewise.
  std::string source = {};                  ///< Equal for two runs only if their lines are.
  /// True if lines come at the sensor's own pace, so that a slow reader loses them.
  bool paced = false;
  std::vector<bool> bad_bands = {};  ///< True for a band to leave out. Empty where unknown.
  /// A band's true value is gain x stored value + offset. Both are empty, or both full.
  std::vector<double> gains = {};
  std::vector<double> offsets = {};
  std::string projection_info = {};  ///< ENVI's field of that name.
  Geometry geometry = {};
  std::optional<Place> place = {};  ///< Only where `map_info` cannot hold it, and is empty.
  /// The exposure and gain where they are known, as `camera_settings` names them.
  std::map<std::string, double> camera_settings = {};
  std::vector<double> fwhm_nm = {};  ///< The bands' widths. Empty where unknown.
};

}  // namespace swathe::hal
