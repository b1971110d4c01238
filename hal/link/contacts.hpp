#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

namespace swathe::hal {

/// From one time until another, in seconds.
struct Interval {
  double from_s = 0;
  double to_s = 0;
  bool dated = false;  ///< The seconds count from 1970, and otherwise from the start of the run.
};

/// "FROM/TO, FROM/TO, ...", in seconds or in dates such as 2027-01-31T12:00:00Z.
std::optional<std::vector<Interval>> parse_intervals(std::string_view text);

/// Some intervals, which may repeat.
struct Timetable {
  struct State {
    bool inside = false;
    /// It stays so for at least this long.
    std::chrono::nanoseconds lasts = std::chrono::nanoseconds::max();
  };

  std::vector<Interval> intervals = {};
  double period_s = 0;  ///< 0 where they happen once.

  State at(std::chrono::nanoseconds since_start, std::chrono::nanoseconds since_1970 = {}) const;
};

}  // namespace swathe::hal
