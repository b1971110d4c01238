#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "ground/geo/ray_caster.hpp"

namespace swathe::ground {

/// The corners of a line's pixels on the ground: one more than its samples where the line begins,
/// and as many where it ends. Neighbours share their corners, and so meet with no gap.
struct Outline {
  std::vector<GroundPoint> begin;
  std::vector<GroundPoint> end;

  std::array<GroundPoint, 4> corners(std::size_t sample) const {
    return {begin[sample], begin[sample + 1], end[sample + 1], end[sample]};
  }
};

/// Of `count` cells, the first whose centre is at `position` or beyond.
inline std::size_t first_cell_from(double position, std::size_t count) {
  const double held = std::clamp(position - 0.5, 0.0, double(count));
  const auto below = static_cast<std::size_t>(held);
  return double(below) < held ? below + 1 : below;
}

/// The x at which an edge crosses the level y, if it does. An edge gives the same whichever way it
/// is walked, so that no cell falls between two shapes that share it.
inline std::optional<double> crossing(MapPoint a, MapPoint b, double y) {
  if ((a.y > y) == (b.y > y)) return std::nullopt;
  if (a.y > b.y) std::swap(a, b);
  return a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y);
}

/// Calls `paint(column, row)` for each cell whose centre lies within a pixel's known corners. That
/// also holds where a turn makes the pixel's sides cross.
template <class Paint>
void for_each_cell(const std::array<GroundPoint, 4>& corners, const Grid& grid,
                   const Paint& paint) {
  std::array<MapPoint, 4> quad;
  for (std::size_t i = 0; i < quad.size(); ++i) quad[i] = grid.in_cells(corners[i].at);
  const auto [top, bottom] = std::minmax({quad[0].y, quad[1].y, quad[2].y, quad[3].y});
  const std::size_t end_row = first_cell_from(bottom, grid.rows);
  for (std::size_t row = first_cell_from(top, grid.rows); row < end_row; ++row) {
    std::array<std::size_t, 4> edges{};
    std::size_t count = 0;
    for (std::size_t i = 0; i < quad.size(); ++i) {
      if (const auto x = crossing(quad[i], quad[(i + 1) % quad.size()], double(row) + 0.5))
        edges[count++] = first_cell_from(*x, grid.columns);
    }
    if (count == edges.size()) std::ranges::sort(edges);
    for (std::size_t i = 0; i < count; i += 2) {
      const auto [first, end] = std::minmax(edges[i], edges[i + 1]);
      for (std::size_t column = first; column < end; ++column) paint(column, row);
    }
  }
}

}  // namespace swathe::ground
