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

  struct Sample {
    double time = 0;
    Values values = {};
  };

  /// Keeps the latest `capacity` of each kind.
  explicit PoseHistory(std::size_t capacity) : capacity_(capacity) {}

  /// A measurement that is not later than the one before is ignored.
  void add_position(double time, const Values& values) { try_add_position(time, values); }
  void add_attitude(double time, const Values& values) { try_add_attitude(time, values); }
  /// False for one that is ignored, as is one that is not finite.
  bool try_add_position(double time, const Values& values) {
    return add(positions_, {time, values});
  }
  bool try_add_attitude(double time, const Values& values) {
    return add(attitudes_, {time, values});
  }

  void clear();
  void clear_attitudes() { attitudes_.clear(); }
  /// Forgets the measurements that no pose from `first` to `last` depends on.
  void keep_only(double first, double last);

  /// Interpolates, and goes on in a straight line for a little beyond either end. The pose is stale
  /// if a position or an attitude is further than `reach` from the nearest measured one.
  std::optional<Pose> at(double time, double reach) const;
  /// The attitude alone, with the time of the nearest measurement.
  std::optional<Sample> attitude_at(double time) const;

  /// The first whole time from `first` on whose pose is stale.
  double first_stale_time(double first, double reach) const;
  /// The earliest and the latest time between which both kinds were measured. There must be a pose.
  std::array<double, 2> span() const;

 private:
  using Series = std::deque<Sample>;

  bool add(Series& series, const Sample& sample) const;
  static Sample estimate(const Series& series, double time, const Values& turns);

  std::size_t capacity_;
  Series positions_;
  Series attitudes_;
};

}  // namespace swathe::hal
