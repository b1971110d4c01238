#include "ground/geo/projection.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "hal/pose/line_of_sight.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

using Quad = std::array<MapPoint, 4>;

/// Pixels this many times the usual size are those of a tumble, and would smear the map.
constexpr double kMostStretch = 200;

/// By the crossings of a ray, which also holds where a turn makes the sides cross.
bool covers(const Quad& quad, double x, double y) {
  bool inside = false;
  for (std::size_t i = 0; i < quad.size(); ++i) {
    const MapPoint& a = quad[i];
    const MapPoint& b = quad[(i + 1) % quad.size()];
    if ((a.y > y) != (b.y > y) && x < a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y)) inside = !inside;
  }
  return inside;
}

/// The first and one past the last cell, of `count`, whose centre lies within the quad's extent.
std::pair<std::size_t, std::size_t> cells_of(const Quad& quad, double MapPoint::* axis,
                                             std::size_t count) {
  const auto [least, most] = std::ranges::minmax(quad, {}, axis);
  const auto cell = [&](double at) {
    return std::size_t(std::clamp(std::ceil(at - 0.5), 0.0, double(count)));
  };
  return {cell(least.*axis), cell(most.*axis)};
}

double to_two_digits(double value) {
  const double scale = std::pow(10, 1 - std::floor(std::log10(value)));
  return std::floor(value * scale) / scale;
}

}  // namespace

int utm_epsg_code(const hal::Pose& pose) {
  if (pose.latitude_deg > 84) return 32661;
  if (pose.latitude_deg < -80) return 32761;
  const int zone = std::min(int((std::remainder(pose.longitude_deg, 360) + 180) / 6), 59) + 1;
  return (pose.latitude_deg >= 0 ? 32600 : 32700) + zone;
}

Projection::Projection(const FlightPath& path, double pixel_m, ToMap to_map)
    : path_(path), to_map_(std::move(to_map)) {
  // A square turned any way covers the centre of a cell that is smaller by the root of two.
  const double finest_m = std::clamp(path.along_m(), path.across_m() / 2, path.across_m());
  fit_grid(pixel_m > 0 ? pixel_m : to_two_digits(finest_m / std::numbers::sqrt2));
}

/// Where the ends of `parts` equal parts of a line meet the ground. Empty unless all do.
std::vector<MapPoint> Projection::footprint(const hal::Pose& pose, std::size_t parts) const {
  const hal::LineOfSight sight(path_.geometry(), pose);
  if (!sight.meets_ground()) return {};

  // The map's north and its metre are not quite the true ones, so both are measured here.
  const auto [north_m, east_m] = hal::metres_per_degree(pose.latitude_deg);
  const MapPoint below = to_map_(pose.latitude_deg, pose.longitude_deg);
  const MapPoint north = to_map_(pose.latitude_deg + 1 / north_m, pose.longitude_deg);
  const MapPoint east = to_map_(pose.latitude_deg, pose.longitude_deg + 1 / east_m);
  if (!std::isfinite(below.x + north.x + east.x + below.y + north.y + east.y)) return {};

  std::vector<MapPoint> points(parts + 1);
  for (std::size_t i = 0; i <= parts; ++i) {
    const auto [to_north, to_east] = sight.offset_m(double(i) / double(parts));
    points[i] = {below.x + to_north * (north.x - below.x) + to_east * (east.x - below.x),
                 below.y + to_north * (north.y - below.y) + to_east * (east.y - below.y)};
  }
  return points;
}

void Projection::fit_grid(double pixel_m) {
  MapPoint least{INFINITY, INFINITY};
  MapPoint most{-INFINITY, -INFINITY};
  for (std::size_t line = 0; line < path_.lines(); ++line) {
    const auto span = path_.span_of(line);
    if (!span) continue;
    for (const hal::Pose& pose : *span) {
      for (const MapPoint& point : footprint(pose, 1)) {
        least = {std::min(least.x, point.x), std::min(least.y, point.y)};
        most = {std::max(most.x, point.x), std::max(most.y, point.y)};
      }
    }
  }
  if (least.x > most.x)
    hal::refuse_file(path_.name(), "has no run of lines that looks at the ground");
  const MapPoint corner{std::floor(least.x / pixel_m) * pixel_m,
                        std::ceil(most.y / pixel_m) * pixel_m};
  const double columns = std::floor((most.x - corner.x) / pixel_m) + 1;
  const double rows = std::floor((corner.y - least.y) / pixel_m) + 1;
  if (!(columns <= kMostSide && rows <= kMostSide)) {
    hal::refuse_file(
        path_.name(),
        kernels::join_text("spans ", hal::format_number(columns), " by ", hal::format_number(rows),
                           " pixels of ", hal::format_number(pixel_m), " m; the limit is ",
                           kMostSide, " a side, so raise --pixel-m"));
  }
  grid_ = {corner, pixel_m, std::size_t(columns), std::size_t(rows)};
}

std::optional<std::array<std::vector<MapPoint>, 2>> Projection::outline(std::size_t line) const {
  const auto span = path_.span_of(line);
  if (!span) return std::nullopt;
  std::array sides{footprint((*span)[0], path_.samples()), footprint((*span)[1], path_.samples())};
  const auto& [begin, end] = sides;
  if (begin.empty() || end.empty()) return std::nullopt;
  const auto moved_m = [](const MapPoint& a, const MapPoint& b) {
    return std::hypot(a.x - b.x, a.y - b.y);
  };
  if (std::max(moved_m(begin.front(), end.front()), moved_m(begin.back(), end.back())) >
      kMostStretch * std::max(path_.across_m(), path_.along_m())) {
    return std::nullopt;
  }
  return sides;
}

bool Projection::draw(std::size_t line, const Paint& paint) const {
  auto sides = outline(line);
  if (!sides) return false;
  auto& [begin, end] = *sides;
  for (std::vector<MapPoint>& side : *sides) {
    for (MapPoint& point : side) {
      point = {(point.x - grid_.corner.x) / grid_.pixel_m,
               (grid_.corner.y - point.y) / grid_.pixel_m};
    }
  }
  for (std::size_t sample = 0; sample < path_.samples(); ++sample) {
    const Quad quad{begin[sample], begin[sample + 1], end[sample + 1], end[sample]};
    const auto [first_column, last_column] = cells_of(quad, &MapPoint::x, grid_.columns);
    const auto [first_row, last_row] = cells_of(quad, &MapPoint::y, grid_.rows);
    for (std::size_t row = first_row; row < last_row; ++row) {
      for (std::size_t column = first_column; column < last_column; ++column) {
        if (covers(quad, double(column) + 0.5, double(row) + 0.5)) paint(column, row, sample);
      }
    }
  }
  return true;
}

}  // namespace swathe::ground
