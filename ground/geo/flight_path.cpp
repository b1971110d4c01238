#include "ground/geo/flight_path.hpp"

#include <algorithm>
#include <cmath>

#include "hal/pose/line_of_sight.hpp"
#include "hal/pose/pose_history.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kMostLines = std::size_t{1} << 25U;
/// How many lost lines may lie between neighbours.
constexpr std::ptrdiff_t kFarthestNeighbour = 8;
/// A step this many times the usual is a jump of the position, and not a motion.
constexpr double kLongestStep = 50;

double distance_m(const hal::Pose& a, const hal::Pose& b) {
  const auto [north, east] = hal::metres_per_degree(a.latitude_deg);
  return std::hypot((b.latitude_deg - a.latitude_deg) * north,
                    std::remainder(b.longitude_deg - a.longitude_deg, 360) * east);
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

FlightPath::FlightPath(const GeotiffJob& job, const hal::CubeHeader& map)
    : name_(job.track), samples_(map.format.samples) {
  const hal::TrackReader track(job.track);
  geometry_ = track.geometry().for_part(map.georeference.part);
  if (job.field_of_view_deg > 0) geometry_.field_of_view_deg = job.field_of_view_deg;
  if (job.terrain_m) geometry_.terrain_m = *job.terrain_m;
  if (geometry_.field_of_view_deg <= 0 || geometry_.field_of_view_deg >= 180) {
    hal::refuse_file(name_, "has no field of view; give --field-of-view-deg");
  }
  if (track.lines() != map.lines || map.lines > kMostLines) {
    hal::refuse_file(name_,
                     kernels::join_text("has ", track.lines(), " lines and the map has ", map.lines,
                                        "; they must be equal, and at most ", kMostLines));
  }
  for (std::size_t line = 0; line < map.lines; ++line) {
    const std::optional<hal::Pose> pose = track.at(line).pose;
    const bool usable = pose && (job.keep_stale || !pose->stale) &&
                        pose->altitude_m > geometry_.terrain_m && std::abs(pose->latitude_deg) < 90;
    poses_.push_back(usable ? pose : std::nullopt);
  }
  measure();
}

void FlightPath::measure() {
  std::vector<double> heights_m;
  std::vector<double> steps_m;
  std::optional<std::size_t> last;
  for (std::size_t line = 0; line < lines(); ++line) {
    if (!poses_[line]) continue;
    heights_m.push_back(poses_[line]->altitude_m - geometry_.terrain_m);
    if (last) steps_m.push_back(distance_m(*poses_[*last], *poses_[line]) / double(line - *last));
    if (!last || line <= lines() / 2) middle_ = *poses_[line];
    last = line;
  }
  if (!last) {
    hal::refuse_file(name_, kernels::join_text("has no fresh pose above the terrain, at ",
                                               hal::format_number(geometry_.terrain_m), " m"));
  }
  across_m_ = 2 * median(heights_m) * std::tan(geometry_.field_of_view_deg * hal::kRadians / 2) *
              (geometry_.part.end - geometry_.part.begin) / double(samples_);
  along_m_ = median(steps_m);
}

/// `share` of a line towards the nearest neighbour in `direction`.
std::optional<hal::Pose> FlightPath::halfway(std::size_t line, std::ptrdiff_t direction,
                                             double share) const {
  for (std::ptrdiff_t steps = 1; steps <= kFarthestNeighbour; ++steps) {
    const std::size_t other = line + direction * steps;
    if (other >= lines() || !poses_[other]) continue;
    const double step_m = distance_m(*poses_[line], *poses_[other]) / double(steps);
    if (step_m > kLongestStep * std::max(across_m_, along_m_)) break;
    return interpolate(*poses_[line], *poses_[other], share / double(steps));
  }
  return std::nullopt;
}

std::optional<std::array<hal::Pose, 2>> FlightPath::span_of(std::size_t line) const {
  if (!poses_[line]) return std::nullopt;
  std::optional<hal::Pose> begin = halfway(line, -1, 0.5);
  std::optional<hal::Pose> end = halfway(line, 1, 0.5);
  if (!begin) begin = halfway(line, 1, -0.5);
  if (!end) end = halfway(line, -1, -0.5);
  if (!begin || !end) return std::nullopt;
  return {{*begin, *end}};
}

}  // namespace swathe::ground
