#include "ground/converters/gdal/zone.hpp"

#include <cmath>
#include <string>

#include "hal/pose/line_of_sight.hpp"

namespace swathe::ground {

Zone::Zone(const hal::Pose& middle)
    : epsg_code_(utm_epsg_code(middle)),
      system_(system_named(std::to_string(epsg_code_))),
      from_globe_(system_named("4326"), system_, name_of(system_)),
      to_globe_(system_, system_named("4326"), name_of(system_)) {}

ToMap Zone::to_map() const {
  return [this](double latitude_deg, double longitude_deg) {
    const hal::Point point = from_globe_({longitude_deg, latitude_deg});
    return MapPoint{point.x, point.y};
  };
}

hal::Geodetic Zone::on_globe(MapPoint at) const {
  const hal::Point degrees = to_globe_({at.x, at.y});
  return {degrees.y, degrees.x};
}

double Zone::area_scale(MapPoint at) const {
  const hal::EarthVector here = hal::earth_centred(on_globe(at));
  const hal::EarthVector right = hal::earth_centred(on_globe({at.x + 1, at.y})) - here;
  const hal::EarthVector up = hal::earth_centred(on_globe({at.x, at.y + 1})) - here;
  return right.cross(up).length();
}

double Zone::north_deg(MapPoint at) const {
  const hal::Geodetic here = on_globe(at);
  const hal::LocalAxes axes(here);
  const hal::EarthVector up =
      hal::earth_centred(on_globe({at.x, at.y + 1})) - hal::earth_centred(here);
  return -std::atan2(up.dot(axes.east), up.dot(axes.north)) / hal::kRadians;
}

}  // namespace swathe::ground
