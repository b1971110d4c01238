#include "ground/converters/gdal/footprints.hpp"

#include <iostream>

#include "ground/converters/gdal/georeference.hpp"
#include "ground/converters/gdal/reprojection.hpp"
#include "hal/formats/cube_file.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

hal::Point LineOutline::centre(std::size_t sample) const {
  return {(begin[sample].x + begin[sample + 1].x + end[sample].x + end[sample + 1].x) / 4,
          (begin[sample].y + begin[sample + 1].y + end[sample].y + end[sample + 1].y) / 4};
}

Footprints::Footprints(const LabelJob& job)
    : job_(job), header_(hal::read_envi_header(job.image).header) {
  if (!job.track.empty()) {
    follow_track();
    return;
  }
  extent_.Merge(0, 0);
  extent_.Merge(static_cast<double>(header_.format.samples), static_cast<double>(header_.lines));
  if (job.system == kPixelSystem) return;
  const hal::Place place = hal::place_of(header_.georeference).value();
  plane_to_map_ = place.transform;
  system_ = spatial_reference_of(place.system);
}

void Footprints::follow_track() {
  // Only the extent of the projection's grid is used, so its cells can be coarse.
  constexpr double kCellM = 100;
  hal::CubeHeader flown = header_;
  flown.lines = hal::TrackReader(job_.track).lines();
  path_.emplace(GeotiffJob{.track = job_.track}, flown);
  system_ = zone_.emplace(path_->middle()).system();
  projection_.emplace(*path_, kCellM, zone_->to_map());
  const Grid& grid = projection_->grid();
  extent_.Merge(grid.corner.x, grid.corner.y);
  extent_.Merge(grid.corner.x + static_cast<double>(grid.columns) * kCellM,
                grid.corner.y - static_cast<double>(grid.rows) * kCellM);
}

hal::Point Footprints::middle() const {
  return plane_to_map_({(extent_.MinX + extent_.MaxX) / 2, (extent_.MinY + extent_.MaxY) / 2});
}

std::optional<LineOutline> Footprints::outline(std::size_t line) const {
  LineOutline outline;
  if (!projection_) {
    for (std::size_t corner = 0; corner <= header_.format.samples; ++corner) {
      outline.begin.push_back({static_cast<double>(corner), static_cast<double>(line)});
      outline.end.push_back({static_cast<double>(corner), static_cast<double>(line + 1)});
    }
    return outline;
  }
  const auto sides = line < path_->lines() ? projection_->outline(line) : std::nullopt;
  if (!sides) return std::nullopt;
  for (const MapPoint& point : (*sides)[0]) outline.begin.push_back({point.x, point.y});
  for (const MapPoint& point : (*sides)[1]) outline.end.push_back({point.x, point.y});
  return outline;
}

void Footprints::report_unplaced(std::size_t lines) const {
  if (lines == 0) return;
  std::cout << lines << " lines of " << job_.image_name
            << " stay unlabelled, since their pose is missing or stale, jumps, or does not look at "
               "the ground\n";
}

void Footprints::refuse_apart(const std::string& cause, const std::string& where) const {
  hal::refuse_file(
      job_.source_name,
      kernels::join_text(cause, ". The labels lie around ", where, ", and ", job_.image_name,
                         " around ", describe_point(middle(), system_),
                         ". If their coordinate system is another, give --labels-crs"));
}

}  // namespace swathe::ground
