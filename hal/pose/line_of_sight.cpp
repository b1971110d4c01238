#include "hal/pose/line_of_sight.hpp"

#include <cmath>

#include "hal/pose/ellipsoid.hpp"

namespace swathe::hal {
namespace {

using Vector = std::array<double, 3>;

/// From a frame turned by these angles to the one that it is turned against.
Vector turned(Vector v, double roll, double pitch, double yaw) {
  const auto rotate = [](double& a, double& b, double angle) {
    const double new_a = a * std::cos(angle) - b * std::sin(angle);
    b = a * std::sin(angle) + b * std::cos(angle);
    a = new_a;
  };
  rotate(v[1], v[2], roll);
  rotate(v[2], v[0], pitch);
  rotate(v[0], v[1], yaw);
  return v;
}

Vector to_earth(const Vector& v, const Geometry& camera, const Pose& pose) {
  const auto [roll, pitch, yaw] = camera.boresight_deg;
  return turned(turned(v, roll * kRadians, pitch * kRadians, yaw * kRadians), pose.roll_rad,
                pose.pitch_rad, pose.yaw_rad);
}

}  // namespace

std::array<double, 2> metres_per_degree(double latitude_deg) {
  const double w = 1 - kEccentricitySquared * std::pow(std::sin(latitude_deg * kRadians), 2);
  return {kRadians * kEquatorM * (1 - kEccentricitySquared) / std::pow(w, 1.5),
          kRadians * kEquatorM / std::sqrt(w) * std::cos(latitude_deg * kRadians)};
}

LineOfSight::LineOfSight(const Geometry& camera, const Pose& pose)
    : camera_m_(turned(camera.lever_arm_m, pose.roll_rad, pose.pitch_rad, pose.yaw_rad)),
      height_m_(pose.altitude_m - camera_m_[2] - camera.terrain_m),
      half_width_(std::tan(camera.field_of_view_deg * kRadians / 2)),
      axis_(to_earth({0, 0, 1}, camera, pose)),
      side_(to_earth({0, camera.mirrored ? -half_width_ : half_width_, 0}, camera, pose)),
      part_(camera.part) {}

bool LineOfSight::meets_ground() const {
  return height_m_ > 0 &&
         (axis_[2] - std::abs(side_[2])) / std::hypot(1, half_width_) >= kLeastDescent;
}

std::array<double, 2> LineOfSight::offset_m(double share) const {
  const auto [north, east, down] = direction(share);
  const double reach = height_m_ / down;
  return {camera_m_[0] + reach * north, camera_m_[1] + reach * east};
}

std::array<double, 3> LineOfSight::direction(double share) const {
  const double across = 2 * part_.at(share) - 1;
  return {axis_[0] + across * side_[0], axis_[1] + across * side_[1], axis_[2] + across * side_[2]};
}

}  // namespace swathe::hal
