#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "hal/line/place.hpp"
#include "hal/pose/line_of_sight.hpp"

namespace swathe::ground {

/// Web Mercator, which the page's map is drawn in, ends here.
inline constexpr double kMostMapLatitudeDeg = 85.05;

/// From longitude and latitude to the unit square, whose origin is in the north-west. A longitude
/// beyond 180 degrees lies beyond the square.
inline hal::Point to_mercator(hal::Point degrees) {
  return {0.5 + degrees.x / 360,
          0.5 - std::atanh(std::sin(degrees.y * hal::kRadians)) / (2 * std::numbers::pi)};
}

/// The smallest upright rectangle around some points. At first it is empty.
struct Box {
  hal::Point least{INFINITY, INFINITY};
  hal::Point most{-INFINITY, -INFINITY};

  bool is_empty() const { return least.x > most.x; }
  void add(hal::Point point) { add({point, point}); }
  void add(const Box& other) {
    least = {std::min(least.x, other.least.x), std::min(least.y, other.least.y)};
    most = {std::max(most.x, other.most.x), std::max(most.y, other.most.y)};
  }
};

}  // namespace swathe::ground
