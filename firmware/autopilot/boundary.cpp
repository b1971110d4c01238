#include "firmware/autopilot/boundary.hpp"

#include <algorithm>
#include <cmath>

#include "hal/pose/line_of_sight.hpp"

namespace swathe::firmware {
namespace {

struct Offset {
  double north_m = 0;
  double east_m = 0;
};

double degrees_east(Coordinates from, Coordinates to) {
  return std::remainder(to.longitude_deg - from.longitude_deg, 360);
}

/// From the origin.
double distance_to_edge_m(Offset a, Offset b) {
  const double north_m = b.north_m - a.north_m;
  const double east_m = b.east_m - a.east_m;
  const double square = north_m * north_m + east_m * east_m;
  const double along = square > 0 ? -(a.north_m * north_m + a.east_m * east_m) / square : 0;
  const double share = std::clamp(along, 0.0, 1.0);
  return std::hypot(a.north_m + share * north_m, a.east_m + share * east_m);
}

bool passes_east_of_origin(Offset a, Offset b) {
  return (a.north_m > 0) != (b.north_m > 0) &&
         std::lerp(a.east_m, b.east_m, a.north_m / (a.north_m - b.north_m)) > 0;
}

}  // namespace

double metres_between(Coordinates one, Coordinates other) {
  const auto [north_m, east_m] = hal::metres_per_degree(one.latitude_deg);
  return std::hypot((other.latitude_deg - one.latitude_deg) * north_m,
                    degrees_east(one, other) * east_m);
}

double Boundary::distance_m(Coordinates place) const {
  const std::array<double, 2> metres = hal::metres_per_degree(place.latitude_deg);
  double least_m = HUGE_VAL;
  for (const Polygon& polygon : polygons_) {
    // Longitudes count from one corner, so that no meridian cuts the polygon in two.
    const Coordinates first = polygon.front().front();
    const double first_east_deg = degrees_east(place, first);
    const auto offset_of = [&](Coordinates corner) {
      return Offset{(corner.latitude_deg - place.latitude_deg) * metres[0],
                    (first_east_deg + degrees_east(first, corner)) * metres[1]};
    };
    bool is_inside = false;
    for (const Ring& ring : polygon) {
      Offset from = offset_of(ring.back());
      for (const Coordinates& corner : ring) {
        const Offset to = offset_of(corner);
        is_inside = is_inside != passes_east_of_origin(from, to);
        least_m = std::min(least_m, distance_to_edge_m(from, to));
        from = to;
      }
    }
    if (is_inside) return 0;
  }
  return least_m;
}

}  // namespace swathe::firmware
