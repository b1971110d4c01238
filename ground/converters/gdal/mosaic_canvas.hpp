#pragma once

#include <span>

#include "ground/converters/gdal/canvas.hpp"
#include "ground/converters/gdal/zone.hpp"
#include "ground/geo/swath.hpp"
#include "ground/mosaic/mosaic_result.hpp"

namespace swathe::ground {

/// The cells of a mosaic. Each keeps the value that was seen nearest straight down.
class MosaicCanvas {
 public:
  /// `result` has the grid, the legend and the polygons. It and `zone` must outlive the canvas.
  MosaicCanvas(const std::filesystem::path& work, const Zone& zone, MosaicResult& result);

  /// Paints the line that `swath` traced last, and counts the pixels that it must leave out.
  LineFate paint(const Swath& swath, std::span<const float> values, FlightAccount& account);

  /// Clears what lies outside the boundary, and tallies the rest in the result.
  void clip_and_tally(const Canvas::Progress& progress);

  void save(const std::filesystem::path& output, const Canvas::Progress& progress) {
    values_.save_cloud_optimized(output, progress);
  }

 private:
  bool meets_boundary(const Outline& outline) const;
  void clip_and_tally(Canvas::BlockIndex index);

  const Zone& zone_;
  MosaicResult& result_;
  std::optional<Boundary> boundary_;
  Canvas values_;
  Canvas view_angles_;
  std::size_t lines_painted_ = 0;
};

}  // namespace swathe::ground
