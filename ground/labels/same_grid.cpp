#include "ground/labels/same_grid.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace swathe::ground {
namespace {

bool names_a_system(const hal::Place& place) {
  return place.system.is_known() && !place.system.projection.starts_with("Arbitrary");
}

bool may_be_one_system(const hal::Place& a, const hal::Place& b) {
  if (a.system == b.system || !names_a_system(a) || !names_a_system(b)) return true;
  return (a.system.wkt.empty() || b.system.wkt.empty()) &&
         a.system.projection == b.system.projection &&
         a.system.projection_info == b.system.projection_info;
}

}  // namespace

bool only_counts_pixels(const hal::Place& place) {
  const auto& terms = place.transform.terms;
  return !names_a_system(place) && std::abs(terms[0]) <= 1 && std::abs(terms[3]) <= 1 &&
         terms[1] == 1 && std::abs(terms[5]) == 1;
}

bool have_same_size(const hal::CubeHeader& a, const hal::CubeHeader& b) {
  return a.lines == b.lines && a.format.samples == b.format.samples;
}

bool lie_on_same_grid(const hal::CubeHeader& a, const hal::CubeHeader& b) {
  constexpr double kMostErrorPixels = 0.01;
  if (!have_same_size(a, b)) return false;
  const hal::Place first = hal::place_of(a.georeference).value();
  const hal::Place second = hal::place_of(b.georeference).value();
  if (names_a_system(first) != names_a_system(second) &&
      (only_counts_pixels(first) || only_counts_pixels(second))) {
    return true;
  }
  const auto width = static_cast<double>(a.format.samples);
  const auto height = static_cast<double>(a.lines);
  const std::array<hal::Point, 4> corners{{{0, 0}, {width, 0}, {0, height}, {width, height}}};
  return may_be_one_system(first, second) && std::ranges::all_of(corners, [&](hal::Point corner) {
           const hal::Point moved = second.transform.inverse()(first.transform(corner));
           return std::hypot(moved.x - corner.x, moved.y - corner.y) <= kMostErrorPixels;
         });
}

}  // namespace swathe::ground
