#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "hal/formats/cube_header.hpp"

/// What cameras' own software writes into an ENVI header about how a cube was captured.
namespace swathe::hal {

/// The name of the exposure time, in milliseconds, among a camera's settings.
inline constexpr const char* kExposureSetting = "tint";

/// The settings that scale a camera's counts: the exposure under any maker's name for it, `tint1`
/// and `tint2` of a camera with two detectors, and `gain` in the maker's own unit.
std::map<std::string, double> camera_settings(const CubeHeader& header);

/// Such as "exposure, 10 ms against 20", or nothing if the two differ by no more than rounding.
std::optional<std::string> setting_difference(const std::string& name, double one, double other);

/// Adds the settings to a header, as fields that `camera_settings` reads.
void write_camera_settings(const std::map<std::string, double>& settings, CubeHeader& header);

/// Specim's cameras end a capture with lines taken with the shutter shut. This is the first of
/// them, or the number of lines if there are none.
std::size_t first_dark_line(const CubeHeader& header);

/// Makes that count from `first_line`, for a crop. A crop of dark lines alone is a plain capture.
void move_first_dark_line(CubeHeader& header, std::size_t first_line);

}  // namespace swathe::hal
