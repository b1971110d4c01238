#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "ground/geo/flight_path.hpp"
#include "ground/web/line_placement.hpp"
#include "ground/web/live_file.hpp"
#include "hal/pose/ellipsoid.hpp"
#include "hal/pose/line_of_sight.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/recording/track.hpp"

namespace swathe::ground {
namespace {

/// Keeps to the rules of FlightPath and PosedSwath. Those first measure a whole, published flight.
/// This knows only a window of one that grows, and judges a jump by the usual step in that window.
class PlacementByPoses final : public LinePlacement {
 public:
  PlacementByPoses(std::filesystem::path track, const hal::Geometry& camera, std::size_t samples)
      : path_(std::move(track)),
        camera_(camera),
        pixel_rad_(2 * std::tan(camera.field_of_view_deg * hal::kRadians / 2) *
                   (camera.part.end - camera.part.begin) / double(samples)) {}

  void refresh() override {
    file_.reset();
    window_.reset();
  }

  std::optional<LineFootprint> footprint(std::uint64_t line) override {
    const std::size_t index = load_around(line);
    std::optional<hal::Pose> pose = pose_at(index);
    const auto span = pose ? span_of(*pose, index) : std::nullopt;
    if (!span) return {};
    if (!meridian_deg_) meridian_deg_ = pose->longitude_deg;
    pose->longitude_deg = unwrapped(*meridian_deg_, pose->longitude_deg);
    LineFootprint found(edge_at((*span)[0]), edge_at((*span)[1]), pose);
    for (const auto& [begin, end] : found.ends) {
      const double moved_m = distance_m({begin.y, begin.x}, {end.y, end.x});
      if (std::isnan(moved_m) || exceeds(moved_m, kTumbleSteps, *pose)) return {};
    }
    return found;
  }

 private:
  static constexpr std::uint64_t kWindowLines = 64;
  static constexpr double kFresh = 1;
  // In usual steps or pixels: a move of the vehicle that is a jump, one that is a jump beside the
  // line's other step, and a move of a line's end that is a tumble.
  static constexpr double kJumpSteps = 50;
  static constexpr double kLoneJumpSteps = 8;
  static constexpr double kTumbleSteps = 200;
  static constexpr double kJumpTurnRad = 45 * hal::kRadians;

  struct Neighbour {
    hal::Pose pose;
    double lines = 0;   ///< How far away it is.
    double step_m = 0;  ///< For each of them.
  };

  /// Gives the line's index among the records.
  std::size_t load_around(std::uint64_t line) {
    const std::uint64_t window = line / kWindowLines;
    const std::uint64_t first = window == 0 ? 0 : window * kWindowLines - kReachLines;
    if (window_ != window) {
      if (!file_) file_.emplace(path_);
      file_->read(first * sizeof(hal::TrackRecord),
                  {reinterpret_cast<char*>(records_.data()), sizeof records_});
      window_ = window;
      usual_step_m_.reset();
    }
    return line - first;
  }

  /// Only a fresh pose above the terrain.
  std::optional<hal::Pose> pose_at(std::size_t index) const {
    if (index >= records_.size()) return {};
    [[maybe_unused]] const auto [valid, unix_s, state, latitude_deg, longitude_deg, altitude_m,
                                 roll_deg, pitch_deg, yaw_deg, mapped, model, tier] =
        records_[index];
    if (valid != 1 || state != kFresh || !(altitude_m > camera_.terrain_m) ||
        !(std::abs(latitude_deg) < 90)) {
      return {};
    }
    const auto angle = [](double degrees) { return float(degrees * hal::kRadians); };
    return hal::Pose{latitude_deg,    longitude_deg,    float(altitude_m),
                     angle(roll_deg), angle(pitch_deg), angle(yaw_deg)};
  }

  double median_step_m() const {
    std::vector<double> steps_m;
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < records_.size(); ++index) {
      const std::optional<hal::Pose> pose = pose_at(index);
      if (!pose) continue;
      if (last) steps_m.push_back(distance_m(*pose_at(*last), *pose) / double(index - *last));
      last = index;
    }
    return quantile(std::move(steps_m), 0.5);
  }

  bool exceeds(double move_m, double steps, const hal::Pose& pose) {
    if (move_m <= steps * pixel_rad_ * (pose.altitude_m - camera_.terrain_m)) return false;
    if (!usual_step_m_) usual_step_m_ = median_step_m();
    return move_m > steps * *usual_step_m_;
  }

  /// The nearest in `direction`, unless the pose jumps on the way there.
  std::optional<Neighbour> neighbour(const hal::Pose& pose, std::size_t index, int direction) {
    for (int lines = 1; lines <= int{kReachLines}; ++lines) {
      const std::optional<hal::Pose> other = pose_at(index + std::size_t(direction * lines));
      if (!other) continue;
      const double step_m = distance_m(pose, *other) / lines;
      const double turn_rad = std::remainder(other->yaw_rad - pose.yaw_rad, 2 * std::numbers::pi);
      if (exceeds(step_m, kJumpSteps, pose) || std::abs(turn_rad) > kJumpTurnRad) break;
      return Neighbour{*other, double(lines), step_m};
    }
    return {};
  }

  /// The poses at which a line began and ended, halfway to its neighbours'.
  std::optional<std::array<hal::Pose, 2>> span_of(const hal::Pose& pose, std::size_t index) {
    std::optional<Neighbour> before = neighbour(pose, index, -1);
    std::optional<Neighbour> after = neighbour(pose, index, 1);
    if (before && after) {
      const auto [shorter_m, longer_m] = std::minmax(before->step_m, after->step_m);
      if (longer_m > kLoneJumpSteps * shorter_m && exceeds(longer_m, kLoneJumpSteps, pose))
        (before->step_m > after->step_m ? before : after).reset();
    }
    if (!before && !after) return {};
    const auto towards = [&](const Neighbour& other, double lines) {
      return interpolate(pose, other.pose, lines / other.lines);
    };
    return {{before ? towards(*before, 0.5) : towards(*after, -0.5),
             after ? towards(*after, 0.5) : towards(*before, -0.5)}};
  }

  /// It gives NaN for a ray that does not meet the ground.
  LineFootprint::Edge edge_at(const hal::Pose& pose) const {
    return [rays = hal::RayFan(camera_, pose), terrain_m = camera_.terrain_m,
            meridian_deg = *meridian_deg_](double share) {
      const hal::EarthVector direction = rays.direction(share);
      const double range_m = rays.range_m(direction, terrain_m).value_or(NAN);
      const hal::Geodetic point = hal::geodetic(rays.origin() + direction * range_m);
      return MapPoint{unwrapped(meridian_deg, point.longitude_deg), point.latitude_deg};
    };
  }

  std::filesystem::path path_;
  hal::Geometry camera_;
  double pixel_rad_;
  std::optional<double> meridian_deg_;
  std::optional<LiveFile> file_;
  std::optional<std::uint64_t> window_;
  std::array<hal::TrackRecord, kWindowLines + 2 * kReachLines> records_{};
  std::optional<double> usual_step_m_;
};

}  // namespace

std::unique_ptr<LinePlacement> placement_by_poses(std::filesystem::path track,
                                                  const hal::Geometry& camera,
                                                  std::size_t samples) {
  return std::make_unique<PlacementByPoses>(std::move(track), camera, samples);
}

}  // namespace swathe::ground
