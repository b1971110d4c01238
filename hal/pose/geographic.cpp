#include "hal/pose/geographic.hpp"

#include <array>
#include <cmath>
#include <complex>

#include "hal/formats/map_info.hpp"
#include "hal/pose/line_of_sight.hpp"

namespace swathe::hal {
namespace {

/// Krüger's series in the third flattening n. Three terms are right to a millimetre within a zone.
Point from_utm(Point on_map, const CommonSystem& system) {
  constexpr double kN = 1 / (2 * 298.257223563 - 1);
  constexpr double kN2 = kN * kN;
  constexpr double kN3 = kN2 * kN;
  constexpr double kScaledRadiusM = 0.9996 * 6378137 / (1 + kN) * (1 + kN2 / 4 + kN2 * kN2 / 64);
  constexpr std::array kToSphere{kN / 2 - 2 * kN2 / 3 + 37 * kN3 / 96, kN2 / 48 + kN3 / 15,
                                 17 * kN3 / 480};
  constexpr std::array kToLatitude{2 * kN - 2 * kN2 / 3 - 2 * kN3, 7 * kN2 / 3 - 8 * kN3 / 5,
                                   56 * kN3 / 15};

  const std::complex<double> plane((on_map.y - (system.south ? 1e7 : 0)) / kScaledRadiusM,
                                   (on_map.x - 5e5) / kScaledRadiusM);
  std::complex<double> sphere = plane;
  for (std::size_t i = 0; i < kToSphere.size(); ++i)
    sphere -= kToSphere[i] * std::sin(2 * double(i + 1) * plane);
  const double conformal = std::asin(std::sin(sphere.real()) / std::cosh(sphere.imag()));
  double latitude = conformal;
  for (std::size_t i = 0; i < kToLatitude.size(); ++i)
    latitude += kToLatitude[i] * std::sin(2 * double(i + 1) * conformal);
  const double from_meridian = std::atan2(std::sinh(sphere.imag()), std::cos(sphere.real()));
  return {6 * system.utm_zone - 183 + from_meridian / kRadians, latitude / kRadians};
}

}  // namespace

std::optional<Point> longitude_latitude(const Place& place, Point in_raster) {
  const std::optional<CommonSystem> system = common_system(place.system);
  if (!system) return std::nullopt;
  Point point = place.transform(in_raster);
  if (system->utm_zone != 0) point = from_utm(point, *system);
  if (!(std::abs(point.y) <= 90) || !std::isfinite(point.x)) return std::nullopt;
  return Point{std::remainder(point.x, 360), point.y};
}

}  // namespace swathe::hal
