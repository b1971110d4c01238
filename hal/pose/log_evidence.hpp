#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <map>
#include <optional>

#include "hal/pose/log_table.hpp"

/// What a pass over a pose log learns about it, in memory that does not grow with its length.
namespace swathe::hal::pose_log {

/// Of positive numbers, to within half a per cent. It is 0 for none.
class RunningMedian {
 public:
  void add(double value);
  double value() const;
  std::size_t count() const { return count_; }

 private:
  struct Bin {
    double first = 0;
    std::size_t count = 0;
  };

  std::map<int, Bin> bins_;
  std::size_t count_ = 0;
};

/// How often the positions, or the attitudes, come and change. Times are as the table gives them.
struct SeriesEvidence {
  using Distance = double (*)(const Values&, const Values&);

  Distance distance;
  std::size_t rows = 0;        ///< With a time of their own.
  std::size_t same_times = 0;  ///< Rows with other values, but the time of the row before.
  RunningMedian row_step = {};
  RunningMedian change_step = {};  ///< The time from one new value to the next.
  RunningMedian change = {};       ///< The distance between them.
  Values last = {};
  double first_time = 0;
  double last_time = 0;
  double change_time = 0;
  double longest_change = 0;
  double longest_change_step = 0;  ///< The time that it took.

  /// False for a row that has no time of its own.
  bool add(double time, const Values& values);
  /// Distance in a unit of time, from the median change, so that a wild row does not count.
  double speed() const;
};

/// Whether numbers such as 101459.9 and 101500.0 are hours, minutes and seconds. A date may come
/// first, as in 20250630101459.9.
struct ClockDigitsEvidence {
  bool are_valid = true;
  double least_step_over_minute = std::numeric_limits<double>::infinity();
  std::optional<double> last = {};

  void add(double time);
};

/// The seconds since midnight of such a number.
double seconds_of_digits(double hhmmss);

/// How well a reading of the yaw points along the track: 1 for always, and 0 for no better than
/// chance.
struct CourseEvidence {
  double path_m = 0;
  double along_m = 0;

  void add(const std::array<double, 2>& step_m, double yaw_rad);
  double fit() const { return path_m > 1 ? along_m / path_m : 0; }
};

/// A step longer than this may be a fault.
inline constexpr double kLeapM = 1000;

/// Until it has a fix, an autopilot's estimate drifts about 0, 0.
bool is_near_zero(const Values& position);

struct Evidence {
  /// Reads all the rows that are left.
  Evidence(Table& table, Column clock, bool require_fix);

  SeriesEvidence positions{ground_distance_m};
  SeriesEvidence attitudes{turn_rad};
  ClockDigitsEvidence digits;
  bool time_has_unit = false;

  double most_latitude = 0;  ///< Each `most` is of absolute values.
  double most_longitude = 0;
  double most_altitude = 0;
  bool has_whole_altitudes = true;
  bool follows_an_axis = true;  ///< Every position is on the equator or the prime meridian.
  double best_fix_type = 0;

  double most_tilt = 0;  ///< Of roll and pitch, where they have no unit. Likewise for yaw.
  double most_yaw = 0;
  /// Of quaternions: those that are steep, or would be level only with the scalar last.
  std::size_t upturned_rows = 0;
  CourseEvidence yaw_as_written;
  CourseEvidence yaw_as_degrees;
  CourseEvidence yaw_from_east;
  CourseEvidence degrees_from_east;

 private:
  void add_position(double time, const Values& position);
  void add_attitude(const Table& table, double time, const Values& attitude);
};

}  // namespace swathe::hal::pose_log
