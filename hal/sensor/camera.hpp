#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/sensor/line_sensor.hpp"

namespace swathe::hal {

/// A live camera's lines, and how to set it up. 0 or empty leaves a thing to the header, or to the
/// camera.
struct CameraOptions {
  std::filesystem::path header = {};  ///< The ENVI header of any recording made with it.
  std::size_t samples = 0;
  std::size_t bands = 0;
  std::optional<SampleType> type = {};
  std::optional<Orientation> orientation = {};
  std::vector<double> wavelengths_nm = {};  ///< Of every band, or of the first and the last.
  double line_rate_hz = 0;

  // For GenICam only.
  std::string pixel_format = {};  ///< Mono12, say. Where empty, it follows from the type.
  std::size_t first_sample = 0;
  std::size_t first_band = 0;
  double exposure_ms = 0;
  std::size_t packet_bytes = 0;
  /// NAME=VALUE, or the NAME of a command. They are applied in order, before all else.
  std::vector<std::string> features = {};
  /// Whether a `first_sample` or `first_band` of 0 is written, and not left to the camera.
  bool first_sample_given = false;
  bool first_band_given = false;
  std::optional<bool> big_endian = {};  ///< Of 16-bit values. Where absent, the camera is asked.

  /// For a stream only. If it is joined late, its lines keep the sender's numbers, and those that
  /// went by are paused lines. Otherwise the first line to come is line 0.
  bool keeps_numbers = false;
};

/// Tells of what a driver has overcome, such as a lost connection.
using Warn = std::function<void(std::string_view message)>;

/// Throws std::invalid_argument if the options leave the layout open, or contradict each other.
SensorInfo describe_camera(const CameraOptions& camera);

}  // namespace swathe::hal
