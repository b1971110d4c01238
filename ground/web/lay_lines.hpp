#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "ground/geo/grid.hpp"
#include "ground/web/coverage.hpp"

namespace swathe::ground {

/// Told that a pixel covers the centre of a cell. Cells are counted row by row.
using CoverCell = std::function<void(std::uint64_t line, std::size_t sample, std::size_t cell)>;

/// Lays a flight's lines on a grid in Web Mercator, in order, from the block at `first_line` on.
/// Where pixels are smaller than cells, one stands for its neighbours, so that a view of a whole
/// flight reads few of its lines.
void lay_lines(Coverage& coverage, std::uint64_t first_line, std::size_t samples, const Grid& grid,
               const CoverCell& cover);

}  // namespace swathe::ground
