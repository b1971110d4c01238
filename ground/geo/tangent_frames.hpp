#pragma once

#include <vector>

#include "ground/geo/grid.hpp"
#include "ground/geo/terrain.hpp"
#include "hal/pose/ellipsoid.hpp"

namespace swathe::ground {

/// Takes points in space to the map, to a terrain model's cells and to their height, without asking
/// PROJ about each. Space is cut into cubes so small that all three are linear within one.
class TangentFrames {
 public:
  struct Linear {
    double at_centre = 0;
    hal::EarthVector gradient = {};

    double operator()(const hal::EarthVector& from_centre) const {
      return at_centre + gradient.dot(from_centre);
    }
  };

  struct Frame {
    hal::EarthVector centre{NAN, NAN, NAN};
    Linear x = {};
    Linear y = {};
    Linear column = {};
    Linear row = {};
    Linear height_m = {};
  };

  /// The Earth's curve then moves no point by more than `tolerance_m`. `terrain` may be null.
  TangentFrames(ToMap to_map, const Terrain* terrain, double tolerance_m);

  /// Lasts until the next call.
  const Frame& around(const hal::EarthVector& point) {
    const hal::EarthVector offset = point - frames_[latest_].centre;
    const double reach_m = side_m_ / 2;
    if (!(std::abs(offset.x) <= reach_m && std::abs(offset.y) <= reach_m &&
          std::abs(offset.z) <= reach_m))
      move_to(point);
    return frames_[latest_];
  }

 private:
  void move_to(const hal::EarthVector& point);
  Frame measure(const hal::EarthVector& centre) const;

  ToMap to_map_;
  const Terrain* terrain_;
  double side_m_;
  std::vector<Frame> frames_;  ///< A cache, in which each cube has one slot.
  std::size_t latest_ = 0;
};

}  // namespace swathe::ground
