#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "ground/web/line_placement.hpp"
#include "ground/web/live_file.hpp"
#include "hal/pose/line_of_sight.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/recording/track.hpp"

namespace swathe::ground {
namespace {

/// FlightPath holds a finished flight's poses all at once. This reads a window of them, and so
/// judges a jump by the usual step in that window.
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
    const std::optional<hal::Pose> pose = pose_at(index);
    if (!pose) return {};
    if (!meridian_deg_) meridian_deg_ = pose->longitude_deg;
    metres_per_degree_ = hal::metres_per_degree(pose->latitude_deg);

    std::optional<hal::Pose> begin = towards_neighbour(*pose, index, -1, 0.5);
    std::optional<hal::Pose> end = towards_neighbour(*pose, index, 1, 0.5);
    if (!begin) begin = towards_neighbour(*pose, index, 1, -0.5);
    if (!end) end = towards_neighbour(*pose, index, -1, -0.5);
    if (!begin || !end) return {};
    LineFootprint found{edge_at(*begin), edge_at(*end), pose};
    if (!found.begin || !found.end) return {};
    for (const double share : {0.0, 1.0}) {
      if (exceeds(distance_m(found.begin(share), found.end(share)), kTumbleSteps, *pose)) return {};
    }
    found.pose->longitude_deg = below(*pose).x;
    return found;
  }

 private:
  static constexpr std::uint64_t kWindowLines = 64;
  static constexpr double kFresh = 1;
  // In usual steps or pixels: a move of the vehicle that is a jump, and one of a line's end that
  // is a tumble.
  static constexpr double kJumpSteps = 50;
  static constexpr double kTumbleSteps = 200;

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

  hal::Point below(const hal::Pose& pose) const {
    return {*meridian_deg_ + std::remainder(pose.longitude_deg - *meridian_deg_, 360),
            pose.latitude_deg};
  }

  double distance_m(hal::Point a, hal::Point b) const {
    return std::hypot((b.y - a.y) * metres_per_degree_[0], (b.x - a.x) * metres_per_degree_[1]);
  }

  double median_step_m() const {
    std::vector<double> steps_m;
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < records_.size(); ++index) {
      const std::optional<hal::Pose> pose = pose_at(index);
      if (!pose) continue;
      if (last)
        steps_m.push_back(distance_m(below(*pose_at(*last)), below(*pose)) / double(index - *last));
      last = index;
    }
    std::ranges::sort(steps_m);
    return steps_m.empty() ? 0 : steps_m[(steps_m.size() - 1) / 2];
  }

  bool exceeds(double move_m, double steps, const hal::Pose& pose) {
    if (move_m <= steps * pixel_rad_ * (pose.altitude_m - camera_.terrain_m)) return false;
    if (!usual_step_m_) usual_step_m_ = median_step_m();
    return move_m > steps * *usual_step_m_;
  }

  /// `share` of a line from `pose` towards the nearest neighbour in `direction`.
  std::optional<hal::Pose> towards_neighbour(const hal::Pose& pose, std::size_t index,
                                             int direction, double share) {
    for (int lines = 1; lines <= int{kReachLines}; ++lines) {
      const std::optional<hal::Pose> other = pose_at(index + std::size_t(direction * lines));
      if (!other) continue;
      if (exceeds(distance_m(below(pose), below(*other)) / lines, kJumpSteps, pose)) break;
      return interpolate(pose, *other, share / lines);
    }
    return {};
  }

  /// Empty if the line does not look at the ground.
  LineFootprint::Edge edge_at(const hal::Pose& pose) const {
    const hal::LineOfSight sight(camera_, pose);
    if (!sight.meets_ground()) return {};
    return [sight, origin = below(pose), scale = metres_per_degree_](double share) {
      const auto [north_m, east_m] = sight.offset_m(share);
      return hal::Point{origin.x + east_m / scale[1], origin.y + north_m / scale[0]};
    };
  }

  std::filesystem::path path_;
  hal::Geometry camera_;
  double pixel_rad_;
  std::optional<double> meridian_deg_;
  std::array<double, 2> metres_per_degree_{};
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
