#include "ground/mosaic/boundary.hpp"

#include <algorithm>

#include "ground/geo/outline.hpp"

namespace swathe::ground {
namespace {

constexpr std::size_t kBandRows = 256;

bool is_left_of(MapPoint from, MapPoint to, MapPoint point) {
  return (to.x - from.x) * (point.y - from.y) > (to.y - from.y) * (point.x - from.x);
}

}  // namespace

Extent BoundaryPolygon::extent() const {
  Extent all;
  for (const std::vector<MapPoint>& ring : rings) {
    for (const MapPoint& corner : ring) all.add(corner);
  }
  return all;
}

Boundary::Boundary(const std::vector<BoundaryPolygon>& polygons, const Grid& grid)
    : grid_(grid), bands_(grid.rows / kBandRows + 1) {
  for (std::size_t polygon = 0; polygon < polygons.size(); ++polygon) {
    for (const std::vector<MapPoint>& ring : polygons[polygon].rings) {
      for (std::size_t i = 0; i < ring.size(); ++i)
        add_edge(polygon, {grid.in_cells(ring[i]), grid.in_cells(ring[(i + 1) % ring.size()])});
    }
  }
}

std::size_t Boundary::band_of(double row) const {
  return std::size_t(std::clamp(row, 0.0, double(grid_.rows))) / kBandRows;
}

void Boundary::add_edge(std::size_t polygon, const Edge& edge) {
  const auto [top, bottom] = std::minmax(edge.from.y, edge.to.y);
  if (bottom < 0 || top > double(grid_.rows)) return;
  for (std::size_t band = band_of(top); band <= band_of(bottom); ++band) {
    std::vector<Slice>& slices = bands_[band];
    if (slices.empty() || slices.back().polygon != polygon) slices.push_back({polygon});
    slices.back().extent.add(edge.from);
    slices.back().extent.add(edge.to);
    slices.back().edges.push_back(edge);
  }
}

bool Boundary::meets(MapPoint from, MapPoint to) const {
  from = grid_.in_cells(from);
  to = grid_.in_cells(to);
  Extent reach;
  reach.add(from);
  reach.add(to);
  const auto crosses = [&](const Edge& edge) {
    return is_left_of(from, to, edge.from) != is_left_of(from, to, edge.to) &&
           is_left_of(edge.from, edge.to, from) != is_left_of(edge.from, edge.to, to);
  };
  const auto passes_right_of_start = [&](const Edge& edge) {
    return crossing(edge.from, edge.to, from.y).value_or(from.x) > from.x;
  };
  const bool starts_on_grid = from.y >= 0 && from.y <= double(grid_.rows);
  for (std::size_t band = band_of(reach.least.y); band <= band_of(reach.most.y); ++band) {
    for (const Slice& slice : bands_[band]) {
      if (slice.extent.overlap(reach).is_empty()) continue;
      if (std::ranges::any_of(slice.edges, crosses)) return true;
      if (starts_on_grid && band == band_of(from.y) &&
          std::ranges::count_if(slice.edges, passes_right_of_start) % 2 == 1)
        return true;
    }
  }
  return false;
}

void Boundary::for_each_run(const CellBlock& block, const VisitRun& visit) const {
  std::vector<std::size_t> columns;
  for (std::size_t row = block.row; row < block.row + block.rows; ++row) {
    for (const Slice& slice : bands_[row / kBandRows]) {
      if (slice.extent.most.x < double(block.column) ||
          slice.extent.least.x > double(block.column + block.columns))
        continue;
      columns.clear();
      for (const Edge& edge : slice.edges) {
        if (const auto x = crossing(edge.from, edge.to, double(row) + 0.5))
          columns.push_back(block.column +
                            first_cell_from(*x - double(block.column), block.columns));
      }
      std::ranges::sort(columns);
      for (std::size_t i = 0; i + 1 < columns.size(); i += 2)
        visit(slice.polygon, row, columns[i], columns[i + 1]);
    }
  }
}

}  // namespace swathe::ground
