#include "ground/web/map_window.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <utility>

namespace swathe::ground {
namespace {

bool touches(const MapWindow& window, const Box& cells) {
  // A straight line on the ground bends a little on the map.
  const double margin = 0.02 * (cells.most.x - cells.least.x + cells.most.y - cells.least.y);
  return cells.most.x + margin >= 0 && cells.least.x - margin <= double(window.columns) &&
         cells.most.y + margin >= 0 && cells.least.y - margin <= double(window.rows);
}

bool touches(const MapWindow& window, const Coverage::Block& block) {
  if (block.placed.none()) return false;
  Box cells;
  cells.add(window.cell_at(block.box.least));
  cells.add(window.cell_at(block.box.most));
  return touches(window, cells);
}

/// The first of `count` cells whose centre is at or beyond `position`.
std::size_t first_cell_from(double position, std::size_t count) {
  return std::size_t(std::clamp(std::ceil(position - 0.5), 0.0, double(count)));
}

/// The ground between two edges, which shows the pixels of one line.
struct Strip {
  const MapWindow& window;
  const CoverCells& cover;
  const LineFootprint::Edge& begin;
  const LineFootprint::Edge& end;
  std::uint64_t line;
  std::size_t samples;

  /// Where the border before a sample crosses the strip, in cells.
  struct Border {
    std::size_t sample;
    hal::Point begin;
    hal::Point end;
  };

  Border border(std::size_t sample) const {
    const double share = double(sample) / double(samples);
    return {sample, window.cell_at(begin(share)), window.cell_at(end(share))};
  }

  /// Halves the part between two borders until it is outside the window, or one pixel or cell wide.
  void lay(const Border& left, const Border& right) const {
    const std::array quad{left.begin, right.begin, right.end, left.end};
    Box cells;
    for (const hal::Point corner : quad) cells.add(corner);
    if (!touches(window, cells)) return;
    const std::size_t middle = (left.sample + right.sample) / 2;
    const double width = std::hypot(right.begin.x - left.begin.x, right.begin.y - left.begin.y);
    if (middle == left.sample || width <= 1) return fill(quad, cells, middle);
    const Border half = border(middle);
    lay(left, half);
    lay(half, right);
  }

  /// Row by row between pairs of crossings, which also holds where a turn makes the sides cross.
  void fill(const std::array<hal::Point, 4>& quad, const Box& cells, std::size_t sample) const {
    const std::size_t end_row = first_cell_from(cells.most.y, window.rows);
    for (std::size_t row = first_cell_from(cells.least.y, window.rows); row < end_row; ++row) {
      const double y = double(row) + 0.5;
      std::array<std::size_t, 4> crossings{};
      for (std::size_t i = 0; i < quad.size(); ++i) {
        const hal::Point a = quad[i];
        const hal::Point b = quad[(i + 1) % quad.size()];
        if ((a.y > y) == (b.y > y)) continue;
        crossings[i] = first_cell_from(a.x + (y - a.y) * (b.x - a.x) / (b.y - a.y), window.columns);
      }
      // The sides that do not cross are an even number, and make empty pairs.
      std::ranges::sort(crossings);
      for (const std::size_t i : {0U, 2U}) {
        if (crossings[i + 1] > crossings[i])
          cover(line, sample, row * window.columns + crossings[i], crossings[i + 1] - crossings[i]);
      }
    }
  }
};

/// How many lines of a block make a strip that is a cell long.
std::size_t lines_in_a_cell(const Coverage::Block& block, const MapWindow& window) {
  const double cells = std::max(block.travel * window.world_cells, 1.0);
  return std::max<std::size_t>(std::size_t(double(block.placed.count()) / cells), 1);
}

}  // namespace

void lay_lines(Coverage& coverage, std::uint64_t first_line, std::size_t samples,
               const MapWindow& window, const CoverCells& cover) {
  const Coverage::Blocks& blocks = coverage.blocks();
  for (const auto& [first, block] :
       std::ranges::subrange(blocks.lower_bound(first_line), blocks.end())) {
    if (!touches(window, block)) continue;
    const std::size_t most_lines = lines_in_a_cell(block, window);
    for (std::size_t from = 0, to = 0; from < Coverage::kBlockLines;
         from = std::max(to, from + 1)) {
      to = from;
      while (to < std::min(from + most_lines, Coverage::kBlockLines) && block.placed[to]) ++to;
      if (to == from) continue;
      const auto head = coverage.footprint(first + from);
      const auto tail = to - from == 1 ? head : coverage.footprint(first + to - 1);
      if (!head || !tail) continue;
      const Strip strip{window, cover, head->begin, tail->end, first + (from + to) / 2, samples};
      strip.lay(strip.border(0), strip.border(samples));
    }
  }
}

}  // namespace swathe::ground
