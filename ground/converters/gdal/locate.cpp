#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "ground/converters/gdal/georeference.hpp"
#include "hal/formats/cube_file.hpp"
#include "hal/storage/file.hpp"

namespace swathe::ground {

void locate_points(const std::filesystem::path& header, const std::filesystem::path& output) {
  const hal::CubeFile file = hal::inspect_cube(header);
  const hal::Place place = hal::place_of(file.header.georeference).value_or(hal::Place{});
  std::vector<hal::Point> points(file.header.lines);
  hal::InputFile(file.data_path).read(0, std::as_writable_bytes(std::span(points)));

  const OGRSpatialReference system = spatial_reference_of(place.system);
  OGRSpatialReference globe;
  globe.SetWellKnownGeogCS("CRS84");
  const std::unique_ptr<OGRCoordinateTransformation> to_globe(
      system.IsEmpty() ? nullptr : OGRCreateCoordinateTransformation(&system, &globe));
  for (hal::Point& point : points) {
    point = place.transform(point);
    if (!to_globe || to_globe->Transform(1, &point.x, &point.y) == 0) point = {NAN, NAN};
  }
  hal::OutputFile degrees(output);
  degrees.write(std::as_bytes(std::span(points)));
  degrees.commit();
}

}  // namespace swathe::ground
