#include "ground/geo/tangent_frames.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace swathe::ground {
namespace {

constexpr std::size_t kFrameSlots = 509;

}  // namespace

// At a distance d the ground falls d^2 / 2R below its tangent, and a cube's corner has
// d^2 = 3/4 side^2.
TangentFrames::TangentFrames(ToMap to_map, const Terrain* terrain, double tolerance_m)
    : to_map_(std::move(to_map)),
      terrain_(terrain),
      side_m_(std::sqrt(8 * hal::kEquatorM * tolerance_m / 3)),
      frames_(kFrameSlots) {}

void TangentFrames::move_to(const hal::EarthVector& point) {
  const hal::EarthVector cube{std::round(point.x / side_m_), std::round(point.y / side_m_),
                              std::round(point.z / side_m_)};
  latest_ = static_cast<std::uint64_t>(std::llround(cube.dot({1, 23, 131}))) % kFrameSlots;
  const hal::EarthVector centre = cube * side_m_;
  if (frames_[latest_].centre != centre) frames_[latest_] = measure(centre);
}

TangentFrames::Frame TangentFrames::measure(const hal::EarthVector& centre) const {
  const hal::Geodetic middle = hal::geodetic(centre);
  const hal::LocalAxes axes(middle);
  // The centre, and a metre to its north and to its east.
  const std::array places{middle, hal::geodetic(centre + axes.north),
                          hal::geodetic(centre + axes.east)};
  const auto fit = [&](const auto& convert, Linear& x, Linear& y) {
    const auto at = [&](std::size_t i) {
      return convert(places[i].latitude_deg, places[i].longitude_deg);
    };
    const auto here = at(0);
    const auto north = at(1);
    const auto east = at(2);
    x = {here.x, axes.north * (north.x - here.x) + axes.east * (east.x - here.x)};
    y = {here.y, axes.north * (north.y - here.y) + axes.east * (east.y - here.y)};
  };
  Frame frame{.centre = centre, .height_m = {middle.height_m, axes.down * -1}};
  fit(to_map_, frame.x, frame.y);
  if (terrain_ != nullptr)
    fit(std::bind_front(&Terrain::cell_of, terrain_), frame.column, frame.row);
  return frame;
}

}  // namespace swathe::ground
