#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "hal/formats/csv.hpp"
#include "hal/pose/log_columns.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::hal::pose_log {

using Values = PoseHistory::Values;

inline constexpr double kDayS = 86400;

/// The rows of one file of a pose log. A value whose heading states a unit comes in Pose's unit, or
/// in seconds, and any other as it is written.
class Table {
 public:
  Table(const std::filesystem::path& path, Part part, const PoseOptions& options);

  /// Where ArduPilot logs several receivers or filters, this keeps to the first.
  bool next();

  /// Each is nothing if the row lacks a part of it.
  std::optional<Values> position();
  std::optional<Values> attitude() const;
  /// A line's number, or a time.
  double time(Column column) const;
  /// As MAVLink numbers it, with 0 for a row that is flagged as having none.
  std::optional<double> fix_type() const;

  const std::filesystem::path& path() const { return path_; }
  const CsvReader& csv() const { return csv_; }
  /// For a time, this asks about the current row, since a clock time needs no unit.
  bool has_unit(Column column) const;
  bool is_ardupilot() const;
  /// The column of the attitude's W, if it is a quaternion.
  std::optional<Column> quaternion() const { return quaternion_; }
  /// Whether latitude and longitude have proved to be counts of 1e-7 degrees.
  bool has_e7_degrees() const { return has_e7_degrees_.value_or(false); }

 private:
  Table(const std::filesystem::path& path, const Columns& columns);

  void choose_attitude();
  std::optional<Values> cells(Column first) const;
  double in_unit(Column column, double value) const;
  void require_within(Column column, double value, double most) const;
  std::optional<Values> quaternion_attitude() const;

  std::filesystem::path path_;
  CsvReader csv_;
  std::array<std::optional<double>, kColumnCount> units_;
  std::optional<Column> quaternion_;
  std::optional<bool> has_e7_degrees_;
  std::optional<std::string> instance_;
};

/// Metres between two positions, leaving their altitudes aside.
double ground_distance_m(const Values& from, const Values& to);
/// Metres north and east from one position to a near one.
std::array<double, 2> ground_step_m(const Values& from, const Values& to);
/// The largest change in any of two attitudes' angles, the short way round, in radians.
double turn_rad(const Values& from, const Values& to);

}  // namespace swathe::hal::pose_log
