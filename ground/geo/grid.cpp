#include "ground/geo/grid.hpp"

#include <algorithm>
#include <numbers>

#include "hal/storage/file.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {

void Extent::add(MapPoint point) {
  if (std::isnan(point.x + point.y)) return;
  add(Extent{point, point});
}

void Extent::add(const Extent& other) {
  least = {std::min(least.x, other.least.x), std::min(least.y, other.least.y)};
  most = {std::max(most.x, other.most.x), std::max(most.y, other.most.y)};
}

Extent Extent::overlap(const Extent& other) const {
  return {{std::max(least.x, other.least.x), std::max(least.y, other.least.y)},
          {std::min(most.x, other.most.x), std::min(most.y, other.most.y)}};
}

Grid grid_around(const Extent& extent, double pixel_m, const std::filesystem::path& name) {
  const MapPoint corner{std::floor(extent.least.x / pixel_m) * pixel_m,
                        std::ceil(extent.most.y / pixel_m) * pixel_m};
  const double columns = std::floor((extent.most.x - corner.x) / pixel_m) + 1;
  const double rows = std::floor((corner.y - extent.least.y) / pixel_m) + 1;
  if (!(columns <= Grid::kMostSide && rows <= Grid::kMostSide)) {
    hal::refuse_file(name, kernels::join_text("spans ", hal::format_number(columns), " by ",
                                              hal::format_number(rows), " pixels of ",
                                              hal::format_number(pixel_m), " m; the limit is ",
                                              Grid::kMostSide, " a side, so raise --pixel-m"));
  }
  return {corner, pixel_m, std::size_t(columns), std::size_t(rows)};
}

double cell_for_pixel_m(double pixel_m) {
  // A square turned any way covers the centre of a cell that is smaller by the root of two.
  const double cell_m = pixel_m / std::numbers::sqrt2;
  const double to_two_digits = std::pow(10, 1 - std::floor(std::log10(cell_m)));
  return std::floor(cell_m * to_two_digits) / to_two_digits;
}

int utm_epsg_code(const hal::Pose& pose) {
  if (pose.latitude_deg > 84) return 32661;
  if (pose.latitude_deg < -80) return 32761;
  const int zone = std::min(int((std::remainder(pose.longitude_deg, 360) + 180) / 6), 59) + 1;
  return (pose.latitude_deg >= 0 ? 32600 : 32700) + zone;
}

}  // namespace swathe::ground
