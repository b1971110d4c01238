#include "ground/converters/gdal/mosaic_canvas.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace swathe::ground {
namespace {

using Corners = std::array<GroundPoint, 4>;

/// A whole number from 1 that rises with the angle from straight down, by about 30 for a degree.
float view_angle_of(const Corners& corners) {
  constexpr double kSteps = 2000;
  const double lean = (corners[0].lean + corners[2].lean) / 2;
  return float(1 + static_cast<int>(kSteps * lean / (1 + lean)));
}

/// A pixel with one side on a ridge and the other far behind it never saw the ground between.
bool spans_hidden_ground(const Corners& corners, double pixel_m) {
  constexpr double kMostPixels = 4;
  const auto [low_m, high_m] = std::minmax(
      {corners[0].height_m, corners[1].height_m, corners[2].height_m, corners[3].height_m});
  const double lean = corners[0].lean;
  return (high_m - low_m) * lean > kMostPixels * pixel_m * (1 + lean * lean);
}

/// The areas on the ellipsoid of a block's cells, which vary smoothly.
class CellAreas {
 public:
  CellAreas(const CellBlock& block, const Grid& grid, const Zone& zone) : block_(block) {
    const auto area_m2 = [&](std::size_t column, std::size_t row) {
      return grid.pixel_m * grid.pixel_m *
             zone.area_scale(grid.on_map(double(column), double(row)));
    };
    first_m2_ = area_m2(block.column, block.row);
    by_column_m2_ =
        (area_m2(block.column + block.columns, block.row) - first_m2_) / double(block.columns);
    by_row_m2_ = (area_m2(block.column, block.row + block.rows) - first_m2_) / double(block.rows);
  }

  double at(std::size_t column, std::size_t row) const {
    return first_m2_ + by_column_m2_ * (double(column - block_.column) + 0.5) +
           by_row_m2_ * (double(row - block_.row) + 0.5);
  }

 private:
  CellBlock block_;
  double first_m2_;
  double by_column_m2_;
  double by_row_m2_;
};

}  // namespace

MosaicCanvas::MosaicCanvas(const std::filesystem::path& work, const Zone& zone,
                           MosaicResult& result)
    : zone_(zone),
      result_(result),
      values_(work / "values.tif", result.grid.columns, result.grid.rows,
              result.legend ? Canvas::Type::uint16 : Canvas::Type::float32),
      view_angles_(work / "view-angles.tif", result.grid.columns, result.grid.rows,
                   Canvas::Type::uint16) {
  if (!result.polygons.empty()) boundary_.emplace(result.polygons, result.grid);
  values_.place(result.grid, zone.system());
  values_.describe(result.legend, result.unit);
}

/// Terrain and the Earth's curve bend a line, so it is taken in pieces.
bool MosaicCanvas::meets_boundary(const Outline& outline) const {
  const std::size_t piece = outline.begin.size() / 8 + 1;
  for (const std::vector<GroundPoint>* edge : {&outline.begin, &outline.end}) {
    std::vector<MapPoint> known;
    for (const GroundPoint& point : *edge) {
      if (point.is_known()) known.push_back(point.at);
    }
    for (std::size_t i = 0; i < known.size(); i += piece) {
      if (boundary_->meets(known[i], known[std::min(i + piece, known.size() - 1)])) return true;
    }
  }
  return false;
}

LineFate MosaicCanvas::paint(const Swath& swath, std::span<const float> values,
                             FlightAccount& account) {
  if (boundary_ && !meets_boundary(swath.outline())) return LineFate::outside_boundary;
  if (++lines_painted_ % Canvas::kLinesBetweenReleases == 0) {
    values_.release_idle_blocks();
    view_angles_.release_idle_blocks();
  }
  const double pixel_m = swath.coarse_pixel_m();
  for (std::size_t sample = 0; sample < values.size(); ++sample) {
    if (!std::isfinite(values[sample])) continue;
    const Corners corners = swath.outline().corners(sample);
    if (!std::ranges::all_of(corners, &GroundPoint::is_known)) {
      ++account.pixels_off_terrain;
    } else if (spans_hidden_ground(corners, pixel_m)) {
      ++account.pixels_over_hidden_ground;
    } else {
      const float angle = view_angle_of(corners);
      for_each_cell(corners, result_.grid, [&](std::size_t column, std::size_t row) {
        float& best = view_angles_.at(column, row);
        if (best <= angle) return;
        best = angle;
        values_.at(column, row) = values[sample];
      });
    }
  }
  return LineFate::used;
}

void MosaicCanvas::clip_and_tally(const Canvas::Progress& progress) {
  result_.whole = Tally(result_.legend.has_value());
  result_.by_polygon.assign(result_.polygons.size(), result_.whole);
  double blocks_done = 0;
  for (const Canvas::BlockIndex index : values_.blocks()) {
    clip_and_tally(index);
    values_.release_idle_blocks();
    progress(++blocks_done / double(values_.blocks().size()));
  }
}

void MosaicCanvas::clip_and_tally(Canvas::BlockIndex index) {
  constexpr std::size_t kSide = Canvas::kBlockSide;
  const Grid& grid = result_.grid;
  const CellBlock block{index.column * kSide, index.row * kSide,
                        std::min(kSide, grid.columns - index.column * kSide),
                        std::min(kSide, grid.rows - index.row * kSide)};
  const CellAreas areas(block, grid, zone_);
  const std::span<float> cells = values_.block(index);
  const auto offset = [&](std::size_t column, std::size_t row) {
    return (row - block.row) * kSide + column - block.column;
  };
  const auto add_run = [&](Tally& tally, std::size_t row, std::size_t first, std::size_t end) {
    for (std::size_t column = first; column < end; ++column) {
      if (const float value = cells[offset(column, row)]; !std::isnan(value))
        tally.add(value, areas.at(column, row));
    }
  };
  if (boundary_) {
    std::vector<float> inside(cells.size(), NAN);
    boundary_->for_each_run(
        block, [&](std::size_t polygon, std::size_t row, std::size_t first, std::size_t end) {
          add_run(result_.by_polygon[polygon], row, first, end);
          std::ranges::copy(cells.subspan(offset(first, row), end - first),
                            std::span(inside).subspan(offset(first, row)).begin());
        });
    std::ranges::copy(inside, cells.begin());
  }
  for (std::size_t row = block.row; row < block.row + block.rows; ++row)
    add_run(result_.whole, row, block.column, block.column + block.columns);
}

}  // namespace swathe::ground
