#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "firmware/preflight/findings.hpp"
#include "hal/clock/clock.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::firmware {

/// What the mission says of its sensor.
struct CameraExpectation {
  std::string name;  ///< For messages.
  double line_rate_hz = 0;
  bool is_live = true;        ///< False for a recording or a file, whose pace means nothing.
  bool is_triggered = false;  ///< It may rightly be silent on the ground.
};

/// What a few seconds of reading gave.
struct CameraReading {
  std::uint64_t lines = 0;  ///< Lost ones included.
  std::uint64_t lines_lost = 0;
  std::optional<double> line_rate_hz = {};  ///< Nothing if too little came to tell.
  double quiet_s = 0;                       ///< How long no line had come at the end.
  bool ended = false;
  /// A few tiles' worth of the valid lines, or fewer.
  std::vector<hal::LineInfo> kept_lines = {};
  std::vector<std::byte> kept_bytes = {};
};

/// Reads a live sensor for two seconds, and takes tiles from all over a recording.
CameraReading read_camera(hal::LineSensor& sensor, const CameraExpectation& expected,
                          const pipeline::TileFormat& format, hal::Clock& clock,
                          const std::stop_token& stop);

/// Of the parts "camera" and "exposure".
void judge_camera(const CameraReading& reading, const hal::LineSensor& sensor,
                  const CameraExpectation& expected, const pipeline::Model& model,
                  Findings& findings);

/// The rate that the flight must keep up with: the mission's, unless the camera is clearly faster.
double rate_to_hold_hz(const CameraReading& reading, const CameraExpectation& expected);

}  // namespace swathe::firmware
