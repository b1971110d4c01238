#include "ground/converters/gdal/placed_swath.hpp"

#include <algorithm>
#include <cmath>

#include "ground/converters/gdal/georeference.hpp"

namespace swathe::ground {
namespace {

hal::Point middle_pixel(const hal::CubeHeader& header) {
  return {double(header.format.samples) / 2, double(header.lines) / 2};
}

}  // namespace

PlacedSwath::PlacedSwath(const hal::CubeFile& raster, const Zone& zone)
    : place_(hal::place_of(raster.header.georeference).value()),
      samples_(double(raster.header.format.samples)),
      to_zone_(spatial_reference_of(place_.system), zone.system(), raster.header_path,
               /*option=*/"") {
  const hal::Point middle = middle_pixel(raster.header);
  const hal::Point here = to_zone_(place_.transform(middle));
  const auto step_m = [&](double samples, double lines) {
    const hal::Point there = to_zone_(place_.transform({middle.x + samples, middle.y + lines}));
    return std::hypot(there.x - here.x, there.y - here.y);
  };
  fine_pixel_m_ = std::min(step_m(1, 0), step_m(0, 1));
  coarse_pixel_m_ = std::max(step_m(1, 0), step_m(0, 1));
}

hal::Pose PlacedSwath::middle_of(const hal::CubeFile& raster) {
  const hal::Place place = hal::place_of(raster.header.georeference).value();
  const OGRSpatialReference system = spatial_reference_of(place.system);
  const hal::Point degrees =
      Reprojection(system, system_named("4326"), raster.header_path,
                   /*option=*/"")(place.transform(middle_pixel(raster.header)));
  if (system.IsEmpty() || !(std::abs(degrees.y) <= 90))
    hal::refuse_file(raster.header_path, "has map info that cannot be understood");
  return {degrees.y, degrees.x};
}

std::vector<GroundPoint> PlacedSwath::edge(std::size_t line, std::size_t parts) const {
  std::vector<hal::Point> corners;
  for (std::size_t i = 0; i <= parts; ++i)
    corners.push_back(place_.transform({samples_ * double(i) / double(parts), double(line)}));
  to_zone_.apply(corners);
  std::vector<GroundPoint> points;
  for (const hal::Point& corner : corners) points.push_back({{corner.x, corner.y}});
  return points;
}

LineFate PlacedSwath::trace(std::size_t line, std::size_t parts) {
  outline_ = {edge(line, parts), edge(line + 1, parts)};
  const auto is_whole = [](const auto& points) {
    return std::ranges::all_of(points, &GroundPoint::is_known);
  };
  return is_whole(outline_.begin) && is_whole(outline_.end) ? LineFate::used : LineFate::no_pose;
}

}  // namespace swathe::ground
