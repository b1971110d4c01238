#include "hal/pose/ellipsoid.hpp"

#include <array>

#include "hal/pose/line_of_sight.hpp"

namespace swathe::hal {
namespace {

constexpr double kPoleM = 6356752.314245;

}  // namespace

EarthVector earth_centred(const Geodetic& place) {
  const double sine = std::sin(place.latitude_deg * kRadians);
  const double normal_m = kEquatorM / std::sqrt(1 - kEccentricitySquared * sine * sine);
  const double from_axis_m = (normal_m + place.height_m) * std::cos(place.latitude_deg * kRadians);
  return {from_axis_m * std::cos(place.longitude_deg * kRadians),
          from_axis_m * std::sin(place.longitude_deg * kRadians),
          (normal_m * (1 - kEccentricitySquared) + place.height_m) * sine};
}

// Bowring's formula (1976). One step is good to a micrometre within 10 km of the ground.
Geodetic geodetic(const EarthVector& position) {
  const double from_axis_m = std::hypot(position.x, position.y);
  const double reduced = std::atan2(position.z * kEquatorM, from_axis_m * kPoleM);
  const double latitude =
      std::atan2(position.z + kEccentricitySquared / (1 - kEccentricitySquared) * kPoleM *
                                  std::pow(std::sin(reduced), 3),
                 from_axis_m - kEccentricitySquared * kEquatorM * std::pow(std::cos(reduced), 3));
  const double sine = std::sin(latitude);
  return {latitude / kRadians, std::atan2(position.y, position.x) / kRadians,
          from_axis_m * std::cos(latitude) + position.z * sine -
              kEquatorM * std::sqrt(1 - kEccentricitySquared * sine * sine)};
}

LocalAxes::LocalAxes(const Geodetic& place) {
  const double latitude = place.latitude_deg * kRadians;
  const double longitude = place.longitude_deg * kRadians;
  east = {-std::sin(longitude), std::cos(longitude), 0};
  north = {-std::sin(latitude) * east.y, std::sin(latitude) * east.x, std::cos(latitude)};
  down = north.cross(east);
}

RayFan::RayFan(const Geometry& camera, const Pose& pose) {
  const Geodetic place{pose.latitude_deg, pose.longitude_deg, pose.altitude_m};
  const LocalAxes axes(place);
  const auto from_local = [&](const std::array<double, 3>& v) {
    return axes.north * v[0] + axes.east * v[1] + axes.down * v[2];
  };
  const LineOfSight sight(camera, pose);
  origin_ = earth_centred(place) + from_local(sight.camera_m());
  down_ = axes.down;
  first_ = from_local(sight.direction(0));
  across_ = from_local(sight.direction(1)) - first_;
}

// An ellipsoid whose axes are both longer by h lies within 1.5 mm of that height for each kilometre
// of h. It is scaled to a unit sphere here.
std::optional<double> RayFan::range_m(const EarthVector& direction, double height_m) const {
  const double wide = 1 / (kEquatorM + height_m);
  const double tall = 1 / (kPoleM + height_m);
  const EarthVector from{origin_.x * wide, origin_.y * wide, origin_.z * tall};
  const EarthVector way{direction.x * wide, direction.y * wide, direction.z * tall};
  const double outside = from.dot(from) - 1;
  const double approach = -from.dot(way);
  // Over the square of the way's length, this is the square of the descent where the ray arrives.
  const double discriminant = approach * approach - way.dot(way) * outside;
  if (!(outside > 0 && approach > 0 &&
        discriminant >= kLeastDescent * kLeastDescent * way.dot(way)))
    return std::nullopt;
  return outside / (approach + std::sqrt(discriminant));
}

std::optional<Geodetic> ground_point(const Geometry& camera, const Pose& pose, double share) {
  const RayFan rays(camera, pose);
  const EarthVector direction = rays.direction(share);
  const std::optional<double> range_m = rays.range_m(direction, camera.terrain_m);
  if (!range_m) return std::nullopt;
  return geodetic(rays.origin() + direction * *range_m);
}

}  // namespace swathe::hal
