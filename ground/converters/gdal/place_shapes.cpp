#include "ground/converters/gdal/place_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ground/converters/gdal/reprojection.hpp"

namespace swathe::ground {
namespace {

/// GeoJSON counts as longitude and latitude unless it says otherwise, whatever it holds.
bool could_be_degrees(const std::vector<Shape>& shapes) {
  return std::ranges::any_of(shapes, [](const Shape& shape) {
    const hal::Point corner = shape.rings.front().front();
    return std::abs(corner.x) <= 360 && std::abs(corner.y) <= 360;
  });
}

/// Takes each edge the short way round the globe.
void unwrap(Ring& ring, double near_deg) {
  for (hal::Point& corner : ring) near_deg = corner.x = longitude_near(corner.x, near_deg);
}

/// A straight edge bends in another system, so it needs corners along its way.
Ring densified(const Ring& ring, double step) {
  constexpr std::size_t kMostAdded = std::size_t{1} << 20U;
  const std::size_t most_parts = std::clamp<std::size_t>(kMostAdded / ring.size(), 1, 1024);
  Ring dense;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const hal::Point from = ring[i];
    const hal::Point to = ring[(i + 1) % ring.size()];
    const double wanted = std::ceil(std::hypot(to.x - from.x, to.y - from.y) / step);
    const int parts =
        wanted > 1 ? static_cast<int>(std::min(wanted, static_cast<double>(most_parts))) : 1;
    for (int part = 0; part < parts; ++part) {
      const double share = static_cast<double>(part) / parts;
      dense.push_back({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)});
    }
  }
  return dense;
}

}  // namespace

std::vector<Interpretation> interpretations(const ShapeFile& file, const std::vector<Shape>& shapes,
                                            const ShapePlane& plane) {
  if (file.given_system == kPixelSystem) return {{OGRSpatialReference()}};
  OGRSpatialReference stated = file.given_system.empty()
                                   ? file.stated_system
                                   : system_named(file.given_system, file.system_option);
  if (file.given_system.empty() && stated.IsGeographic() != 0 && !could_be_degrees(shapes))
    stated.Clear();
  if (plane.system.IsEmpty()) {
    return {{stated, false,
             plane.image_name + " states no coordinate system, so it is taken to be the labels'"}};
  }
  std::vector<Interpretation> all;
  if (stated.IsEmpty()) {
    for (const OGRSpatialReference& system : {plane.system, system_named("4326")}) {
      all.push_back({system, false,
                     "it states no coordinate system that fits it, and is taken to be in " +
                         name_of(system) + "; for another, give " + file.system_option});
    }
  } else {
    all.push_back({stated});
  }
  for (std::size_t i = 0, count = all.size(); i < count; ++i) {
    all.push_back({all[i].system, true,
                   "it overlaps " + plane.image_name +
                       " only if north comes before east, and is read that way, in " +
                       name_of(all[i].system)});
  }
  return all;
}

std::vector<Shape> place_shapes(const ShapeFile& file, const std::vector<Shape>& shapes,
                                const Interpretation& interpretation, const ShapePlane& plane) {
  // Both are about 200 m, over which an edge bends by a millimetre.
  constexpr double kStepDeg = 0.002;
  constexpr double kStep = 200;
  // A point on the edge of a pixel must fall to the same side everywhere, despite rounding.
  constexpr double kNudge = 1e-5;
  const Reprojection reprojection(interpretation.system, plane.system, file.name,
                                  file.system_option);
  const bool from_degrees = interpretation.system.IsGeographic() != 0;
  const bool to_degrees = plane.system.IsGeographic() != 0;
  const hal::Affine to_plane = plane.to_map.inverse();
  const auto place = [&](Ring& ring) {
    if (interpretation.swaps_axes) {
      for (hal::Point& corner : ring) std::swap(corner.x, corner.y);
    }
    if (!reprojection.is_identity()) {
      if (from_degrees) unwrap(ring, ring.front().x);
      ring = densified(ring, from_degrees ? kStepDeg : kStep);
      reprojection.apply(ring);
    }
    // A projected system's numbers are no longitudes, though they could be wrapped like them.
    if (to_degrees && std::abs(ring.front().x) <= 360) unwrap(ring, plane.middle.x);
    for (hal::Point& corner : ring) {
      const hal::Point exact = to_plane(corner);
      corner = {exact.x + kNudge, exact.y + kNudge};
    }
    return std::ranges::all_of(ring, [](hal::Point at) { return std::isfinite(at.x + at.y); });
  };
  std::vector<Shape> placed;
  CornerLimit limit(file.name);
  for (Shape shape : shapes) {
    bool is_whole = true;
    for (Ring& ring : shape.rings) {
      is_whole = is_whole && place(ring);
      limit.add(ring.size());
    }
    if (is_whole && (!plane.extent || plane.extent->Intersects(envelope_of(shape)) != 0))
      placed.push_back(std::move(shape));
  }
  return placed;
}

OGREnvelope envelope_of(const Shape& shape) {
  OGREnvelope envelope;
  for (const Ring& ring : shape.rings) {
    for (const hal::Point& corner : ring) envelope.Merge(corner.x, corner.y);
  }
  return envelope;
}

}  // namespace swathe::ground
