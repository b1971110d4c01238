#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hal/pose/log_table.hpp"

namespace swathe::hal::pose_log {

/// A log with fewer rows shows no habits, and is taken as it is written.
inline constexpr std::size_t kRowsToJudge = 8;

/// The medians of a log's positions or attitudes. Steps are in lines or seconds.
struct Cadence {
  std::size_t rows = 0;
  double row_step = 0;
  double change_step = 0;  ///< From one new value to the next.
  double change = 0;       ///< Between two values, in metres or radians.

  /// Whether each value is repeated until the next one is measured.
  bool holds() const { return rows >= kRowsToJudge && change_step > 1.5 * row_step; }
};

/// How one file of a log is to be read: what its headings leave open, settled by its values.
struct Survey {
  Column clock = kTime;
  bool has_clock_digits = false;  ///< Its times are numbers of the form hhmmss.
  /// The units of the columns whose headings state none.
  double time_unit_s = 1;
  double altitude_unit_m = 1;
  double angle_unit_rad = 1;
  double least_fix_type = 0;
  bool zero_is_a_place = false;  ///< Otherwise 0, 0 means that there is no fix.
  Cadence positions = {};
  Cadence attitudes = {};
  std::vector<std::string> warnings = {};
};

/// Reads the whole file. One that stays ambiguous is refused, with the heading to write.
Survey survey_log(const std::filesystem::path& path, Part part, const PoseOptions& options);

}  // namespace swathe::hal::pose_log
