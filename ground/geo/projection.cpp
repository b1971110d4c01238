#include "ground/geo/projection.hpp"

#include <algorithm>
#include <utility>

namespace swathe::ground {

Projection::Projection(const FlightPath& path, double pixel_m, ToMap to_map)
    : samples_(path.samples()), swath_(path, std::move(to_map)) {
  Extent extent;
  for (std::size_t line = 0; line < path.lines(); ++line) swath_.measure(line, extent);
  if (extent.is_empty())
    hal::refuse_file(path.name(), "has no run of lines that looks at the ground");
  grid_ = grid_around(extent, pixel_m > 0 ? pixel_m : cell_for_pixel_m(swath_.fine_pixel_m()),
                      path.name());
}

std::optional<std::array<std::vector<MapPoint>, 2>> Projection::outline(std::size_t line) const {
  if (swath_.trace(line, samples_) != LineFate::used) return std::nullopt;
  std::array<std::vector<MapPoint>, 2> sides;
  for (const GroundPoint& point : swath_.outline().begin) sides[0].push_back(point.at);
  for (const GroundPoint& point : swath_.outline().end) sides[1].push_back(point.at);
  return sides;
}

bool Projection::draw(std::size_t line, const Paint& paint) const {
  if (swath_.trace(line, samples_) != LineFate::used) return false;
  for (std::size_t sample = 0; sample < samples_; ++sample) {
    const std::array<GroundPoint, 4> corners = swath_.outline().corners(sample);
    if (!std::ranges::all_of(corners, &GroundPoint::is_known)) continue;
    for_each_cell(corners, grid_,
                  [&](std::size_t column, std::size_t row) { paint(column, row, sample); });
  }
  return true;
}

}  // namespace swathe::ground
