#include "ground/geo/locate.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>

#include "ground/formats/converter.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/formats/map_info.hpp"
#include "hal/pose/geographic.hpp"

namespace swathe::ground {
namespace {

/// The points travel as an ENVI file with a line for each, whose header has the place.
std::vector<hal::Point> located_by_gdal(const hal::Place& place,
                                        std::span<const hal::Point> in_raster) {
  constexpr std::chrono::seconds kTimeout(60);
  const ScratchFolder folder;
  hal::write_envi(folder / "points.hdr",
                  {.lines = in_raster.size(),
                   .format = {1, 2, hal::SampleType::float64},
                   .georeference = hal::georeference_of(place)},
                  std::as_bytes(in_raster));
  run_converter(kGdal, folder / "points.hdr", {"locate", folder / "points.hdr", folder / "degrees"},
                kTimeout);
  std::vector<hal::Point> degrees(in_raster.size());
  hal::InputFile(folder / "degrees").read(0, std::as_writable_bytes(std::span(degrees)));
  return degrees;
}

}  // namespace

std::vector<std::optional<hal::Point>> locate(const hal::Place& place,
                                              std::span<const hal::Point> in_raster) {
  std::vector<std::optional<hal::Point>> degrees(in_raster.size());
  if (in_raster.empty() || !place.system.is_known()) return degrees;
  if (hal::common_system(place.system)) {
    std::ranges::transform(in_raster, degrees.begin(),
                           [&](hal::Point point) { return hal::longitude_latitude(place, point); });
    return degrees;
  }
  try {
    std::ranges::transform(
        located_by_gdal(place, in_raster), degrees.begin(), [](hal::Point point) {
          return std::isfinite(point.x + point.y) ? std::optional(point) : std::nullopt;
        });
  } catch (const std::exception&) {
    return degrees;  // A station without GDAL still lists what was found.
  }
  return degrees;
}

}  // namespace swathe::ground
