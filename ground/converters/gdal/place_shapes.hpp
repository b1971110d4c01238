#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ground/converters/gdal/features.hpp"

namespace swathe::ground {

/// Where shapes come from.
struct ShapeFile {
  std::string name;
  OGRSpatialReference stated_system;  ///< Empty if it states none.
  std::string given_system;           ///< The user's instead, if any.
  const char* system_option;          ///< The option that gives that.
};

/// The plane of the image that they are laid on.
struct ShapePlane {
  std::string image_name;
  OGRSpatialReference system;  ///< Of the map.
  hal::Affine to_map;
  hal::Point middle;                       ///< On the map.
  std::optional<OGREnvelope> extent = {};  ///< Shapes that miss it are left out.
};

/// One way to understand a file's coordinates.
struct Interpretation {
  OGRSpatialReference system;
  bool swaps_axes = false;
  std::string warning = {};  ///< Empty if it is what the file says.
};

/// What the file or the user says, and then the usual mistakes. Only the right one can put the
/// features on the image, which is a speck among all possible coordinates.
std::vector<Interpretation> interpretations(const ShapeFile& file, const std::vector<Shape>& shapes,
                                            const ShapePlane& plane);

/// The shapes in the plane.
std::vector<Shape> place_shapes(const ShapeFile& file, const std::vector<Shape>& shapes,
                                const Interpretation& interpretation, const ShapePlane& plane);

OGREnvelope envelope_of(const Shape& shape);

}  // namespace swathe::ground
