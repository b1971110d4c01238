#include "ground/web/lay_lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "ground/geo/outline.hpp"
#include "ground/web/mercator.hpp"

namespace swathe::ground {
namespace {

/// `corners` is the extent of a strip's corners. Its sides may bend a little beyond that.
bool may_touch(const Grid& grid, const Extent& corners) {
  const auto& [least, most] = corners;
  const double margin_m = 0.02 * (most.x - least.x + most.y - least.y);
  const MapPoint south_east = grid.on_map(double(grid.columns), double(grid.rows));
  return most.x + margin_m >= grid.corner.x && least.x - margin_m <= south_east.x &&
         most.y + margin_m >= south_east.y && least.y - margin_m <= grid.corner.y;
}

/// The ground between two edges, which shows the pixels of one line.
struct Strip {
  const Grid& grid;
  const CoverCell& cover;
  const LineFootprint::Edge& begin;
  const LineFootprint::Edge& end;
  std::uint64_t line;
  std::size_t samples;

  /// Where the border before a sample crosses the strip.
  struct Border {
    std::size_t sample;
    MapPoint begin;
    MapPoint end;
  };

  Border border(std::size_t sample) const {
    const double share = double(sample) / double(samples);
    return {sample, to_mercator(begin(share)), to_mercator(end(share))};
  }

  /// Halves the part between two borders until it is off the grid, or one pixel or cell wide.
  void lay(const Border& left, const Border& right) const {
    const std::array<GroundPoint, 4> corners{
        {{left.begin}, {right.begin}, {right.end}, {left.end}}};
    Extent extent;
    for (const GroundPoint& corner : corners) extent.add(corner.at);
    if (!may_touch(grid, extent)) return;
    const std::size_t middle = (left.sample + right.sample) / 2;
    const double width_m = std::hypot(right.begin.x - left.begin.x, right.begin.y - left.begin.y);
    if (middle == left.sample || width_m <= grid.pixel_m) {
      return for_each_cell(corners, grid, [&](std::size_t column, std::size_t row) {
        cover(line, middle, row * grid.columns + column);
      });
    }
    const Border half = border(middle);
    lay(left, half);
    lay(half, right);
  }
};

/// How many lines of a block make a strip that is a cell long.
std::size_t lines_in_a_cell(const Coverage::Block& block, const Grid& grid) {
  const double cells = std::max(block.sweep_m / grid.pixel_m, 1.0);
  return std::max<std::size_t>(std::size_t(double(block.placed.count()) / cells), 1);
}

}  // namespace

void lay_lines(Coverage& coverage, std::uint64_t first_line, std::size_t samples, const Grid& grid,
               const CoverCell& cover) {
  const Coverage::Blocks& blocks = coverage.blocks();
  for (const auto& [first, block] :
       std::ranges::subrange(blocks.lower_bound(first_line), blocks.end())) {
    if (block.placed.none() ||
        !may_touch(grid, {to_mercator(block.degrees.least), to_mercator(block.degrees.most)})) {
      continue;
    }
    const std::size_t most_lines = lines_in_a_cell(block, grid);
    for (std::size_t from = 0, to = 0; from < Coverage::kBlockLines;
         from = std::max(to, from + 1)) {
      to = from;
      while (to < std::min(from + most_lines, Coverage::kBlockLines) && block.placed[to]) ++to;
      if (to == from) continue;
      const auto head = coverage.footprint(first + from);
      const auto tail = to - from == 1 ? head : coverage.footprint(first + to - 1);
      if (!head || !tail) continue;
      const Strip strip{grid, cover, head->begin, tail->end, first + (from + to) / 2, samples};
      strip.lay(strip.border(0), strip.border(samples));
    }
  }
}

}  // namespace swathe::ground
