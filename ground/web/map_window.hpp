#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "ground/web/coverage.hpp"

namespace swathe::ground {

/// A rectangle of cells on the page's map, in rows from north to south.
struct MapWindow {
  double world_cells = 0;  ///< Along a side of Web Mercator's square.
  hal::Point corner;       ///< The north-west one, in cells from that of the square.
  std::size_t columns = 0;
  std::size_t rows = 0;

  /// From longitude and latitude to columns and rows.
  hal::Point cell_at(hal::Point degrees) const {
    const hal::Point unit = to_mercator(degrees);
    return {unit.x * world_cells - corner.x, unit.y * world_cells - corner.y};
  }
};

/// Told that a pixel covers the centres of `count` cells of one row, from the cell `first` on.
using CoverCells = std::function<void(std::uint64_t line, std::size_t sample, std::size_t first,
                                      std::size_t count)>;

/// Lays a flight's lines on a window, in order, from the block at `first_line` on. Where pixels are
/// smaller than cells, one stands for its neighbours, so the work depends on the window's size and
/// hardly on the flight's.
void lay_lines(Coverage& coverage, std::uint64_t first_line, std::size_t samples,
               const MapWindow& window, const CoverCells& cover);

}  // namespace swathe::ground
