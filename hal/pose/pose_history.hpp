#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>

#include "hal/line/line_info.hpp"

namespace swathe::hal {

/// The pose `share` of the way from `from` to `to`, with angles going the short way round.
Pose interpolate(const Pose& from, const Pose& to, double share);

/// Positions and attitudes, each measured at its own times, in any one unit of time.
class PoseHistory {
 public:
  /// Latitude, longitude and altitude; or roll, pitch and yaw. In Pose's units.
  using Values = std::array<double, 3>;

  /// Keeps the latest `capacity` of each kind.
  explicit PoseHistory(std::size_t capacity) : capacity_(capacity) {}

  /// A measurement that is not later than the one before is ignored.
  void add_position(double time, const Values& values) { add(positions_, {time, values}); }
  void add_attitude(double time, const Values& values) { add(attitudes_, {time, values}); }
  void clear();

  /// Interpolates, and goes on in a straight line for a little beyond either end. The pose is stale
  /// if a position or an attitude is further than `reach` from the nearest measured one.
  std::optional<Pose> at(double time, double reach) const;

 private:
  struct Sample {
    double time = 0;
    Values values = {};
  };
  using Series = std::deque<Sample>;

  void add(Series& series, const Sample& sample) const;
  static Sample estimate(const Series& series, double time, const Values& turns);

  std::size_t capacity_;
  Series positions_;
  Series attitudes_;
};

}  // namespace swathe::hal
