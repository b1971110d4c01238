#include "ground/geo/ray_caster.hpp"

#include <algorithm>
#include <utility>

#include "hal/pose/line_of_sight.hpp"

namespace swathe::ground {
namespace {

constexpr double kTolerancePixels = 0.01;

double share_of(std::size_t point, const std::vector<GroundPoint>& points) {
  return double(point) / double(points.size() - 1);
}

}  // namespace

RayCaster::RayCaster(const hal::Geometry& camera, ToMap to_map, const Terrain* terrain,
                     double pixel_m)
    : camera_(camera),
      terrain_(terrain),
      tolerance_m_(kTolerancePixels * pixel_m),
      frames_(std::move(to_map), terrain, tolerance_m_) {}

LineFate RayCaster::cast(const hal::Pose& pose, std::size_t parts,
                         std::vector<GroundPoint>& points) {
  points.assign(parts + 1, {});
  const hal::RayFan fan(camera_, pose);
  const double lowest_m = terrain_ != nullptr ? terrain_->lowest_m() : camera_.terrain_m;
  if (pose.altitude_m - hal::LineOfSight(camera_, pose).camera_m()[2] <= lowest_m)
    return LineFate::below_ground;
  if (!fan.range_m(fan.direction(0), lowest_m) || !fan.range_m(fan.direction(1), lowest_m))
    return LineFate::near_horizon;
  return terrain_ != nullptr ? cast_on_terrain(fan, points) : cast_on_ellipsoid(fan, points);
}

LineFate RayCaster::cast_on_ellipsoid(const hal::RayFan& fan, std::vector<GroundPoint>& points) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Ray ray{fan.origin(), fan.direction(share_of(i, points))};
    if (const auto range_m = fan.range_m(ray.direction, camera_.terrain_m))
      points[i] = point_at(ray, *range_m);
    if (!points[i].is_known()) return LineFate::near_horizon;
  }
  return LineFate::used;
}

// The rays are taken outwards from the steepest. Each passes above the one before, so it is clear
// of the ground until it is as far out as that one came. A line then costs its samples and the
// cells that it crosses, and not their product.
LineFate RayCaster::cast_on_terrain(const hal::RayFan& fan, std::vector<GroundPoint>& points) {
  if (probe({fan.origin(), fan.down()}, 0).clearance_m <= 0) return LineFate::below_ground;
  const hal::EarthVector level = fan.direction(0).cross(fan.direction(1)).cross(fan.down()).unit();
  const hal::EarthVector sideways =
      level.dot(fan.direction(1) - fan.direction(0)) > 0 ? level : level * -1;
  std::size_t steepest = 0;
  while (steepest < points.size() && fan.direction(share_of(steepest, points)).dot(sideways) < 0)
    ++steepest;

  const auto follow = [&](std::size_t i, double& reached_m) {
    const Ray ray{fan.origin(), fan.direction(share_of(i, points))};
    const double outwards = std::abs(ray.direction.dot(sideways));
    const auto range_m = first_meeting_m(fan, ray, reached_m > 0 ? reached_m / outwards : 0);
    if (!range_m) return;
    reached_m = *range_m * outwards;
    points[i] = point_at(ray, *range_m);
  };
  double reached_m = 0;
  for (std::size_t i = steepest; i < points.size(); ++i) follow(i, reached_m);
  reached_m = 0;
  for (std::size_t i = steepest; i > 0; --i) follow(i - 1, reached_m);
  return std::ranges::any_of(points, &GroundPoint::is_known) ? LineFate::used
                                                             : LineFate::off_terrain;
}

/// `clear_m` is a range up to which the ray should be above the ground.
std::optional<double> RayCaster::first_meeting_m(const hal::RayFan& fan, const Ray& ray,
                                                 double clear_m) {
  // A step goes a little further than level ground would need, so that the next brackets it.
  // Steps over unknown ground grow by as much.
  constexpr double kStride = 1.25;
  const double first_m = fan.range_m(ray.direction, terrain_->highest_m()).value_or(0);
  const double last_m = fan.range_m(ray.direction, terrain_->lowest_m()).value_or(0);
  Probe near = probe(ray, std::max(first_m, clear_m));
  if (near.clearance_m < -tolerance_m_) near = probe(ray, first_m);

  for (double step_m = near.half_cell_m; !(near.clearance_m <= tolerance_m_);) {
    step_m = std::isnan(near.clearance_m)
                 ? kStride * step_m
                 : std::min(near.half_cell_m, kStride * near.clearance_m / near.descent);
    if (!(step_m > 0 && near.range_m < last_m)) return std::nullopt;
    const Probe far = probe(ray, std::min(near.range_m + step_m, last_m));
    if (far.clearance_m < -tolerance_m_) return narrow_down(ray, near, far);
    near = far;
  }
  return near.range_m;
}

/// Nothing if the ray went under the ground where that is not known.
std::optional<double> RayCaster::narrow_down(const Ray& ray, Probe above, Probe below) {
  while (below.range_m - above.range_m > tolerance_m_) {
    const double share = above.clearance_m / (above.clearance_m - below.clearance_m);
    const Probe middle =
        probe(ray, std::lerp(above.range_m, below.range_m,
                             std::isnan(share) ? 0.5 : std::clamp(share, 0.1, 0.9)));
    if (std::abs(middle.clearance_m) <= tolerance_m_) return middle.range_m;
    (middle.clearance_m < 0 ? below : above) = middle;
  }
  return std::isnan(above.clearance_m) ? std::nullopt : std::optional(above.range_m);
}

RayCaster::Probe RayCaster::probe(const Ray& ray, double range_m) {
  const hal::EarthVector point = ray.at(range_m);
  const TangentFrames::Frame& frame = frames_.around(point);
  const hal::EarthVector offset = point - frame.centre;
  const double cells_per_m = std::max(std::abs(frame.column.gradient.dot(ray.direction)),
                                      std::abs(frame.row.gradient.dot(ray.direction)));
  return {range_m,
          frame.height_m(offset) - terrain_->height_m({frame.column(offset), frame.row(offset)}),
          -frame.height_m.gradient.dot(ray.direction), 0.5 / cells_per_m};
}

GroundPoint RayCaster::point_at(const Ray& ray, double range_m) {
  const hal::EarthVector point = ray.at(range_m);
  const TangentFrames::Frame& frame = frames_.around(point);
  const hal::EarthVector offset = point - frame.centre;
  const double descent = -frame.height_m.gradient.dot(ray.direction);
  return {{frame.x(offset), frame.y(offset)},
          frame.height_m(offset),
          std::sqrt(std::max(0.0, 1 - descent * descent)) / descent};
}

}  // namespace swathe::ground
