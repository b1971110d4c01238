#pragma once

#include <utility>
#include <vector>

namespace swathe::firmware {

struct Coordinates {
  double latitude_deg = 0;
  double longitude_deg = 0;
};

/// Between two places that are near each other.
double metres_between(Coordinates one, Coordinates other);

/// Polygons on the ground.
class Boundary {
 public:
  using Ring = std::vector<Coordinates>;
  using Polygon = std::vector<Ring>;  ///< The outline and its holes.

  /// Every ring must have corners.
  explicit Boundary(std::vector<Polygon> polygons) : polygons_(std::move(polygons)) {}

  /// To the nearest polygon, and 0 inside one. It is exact only nearby.
  double distance_m(Coordinates place) const;

 private:
  std::vector<Polygon> polygons_;
};

}  // namespace swathe::firmware
