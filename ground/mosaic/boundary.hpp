#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "ground/geo/grid.hpp"

namespace swathe::ground {

/// One feature of a boundary, with all its parts and holes.
struct BoundaryPolygon {
  std::string name;
  std::vector<std::vector<MapPoint>> rings = {};
  double area_m2 = 0;  ///< On the ellipsoid.

  Extent extent() const;
};

/// A rectangle of a grid's cells.
struct CellBlock {
  std::size_t column = 0;
  std::size_t row = 0;
  std::size_t columns = 0;
  std::size_t rows = 0;
};

/// Polygons on a grid, which may overlap. A cell is in one if its centre is.
class Boundary {
 public:
  using VisitRun = std::function<void(std::size_t polygon, std::size_t row,
                                      std::size_t first_column, std::size_t end_column)>;

  Boundary(const std::vector<BoundaryPolygon>& polygons, const Grid& grid);

  /// Whether a straight line on the map has a point within the grid's rows and in any polygon.
  bool meets(MapPoint from, MapPoint to) const;

  /// Visits each polygon's runs of cells within a block.
  void for_each_run(const CellBlock& block, const VisitRun& visit) const;

 private:
  struct Edge {
    MapPoint from;  ///< In cells.
    MapPoint to;
  };

  /// The edges of one polygon that reach into a band of rows.
  struct Slice {
    std::size_t polygon = 0;
    Extent extent = {};
    std::vector<Edge> edges = {};
  };

  void add_edge(std::size_t polygon, const Edge& edge);
  std::size_t band_of(double row) const;

  Grid grid_;
  std::vector<std::vector<Slice>> bands_;
};

}  // namespace swathe::ground
