#pragma once

#include <string>
#include <vector>

#include "ground/converters/gdal/features.hpp"
#include "ground/converters/gdal/footprints.hpp"

namespace swathe::ground {

/// One way to understand a file's coordinates.
struct Interpretation {
  OGRSpatialReference system;
  bool swaps_axes = false;
  std::string warning = {};  ///< Empty if it is what the file says.
};

/// What the file or the user says, and then the usual mistakes. Only the right one can put the
/// features on the image, which is a speck among all possible coordinates.
std::vector<Interpretation> interpretations(const LabelJob& job, const Features& features,
                                            const Footprints& image);

/// The shapes that come near the image, in its plane.
std::vector<Shape> place_shapes(const LabelJob& job, const std::vector<Shape>& shapes,
                                const Interpretation& interpretation, const Footprints& image);

OGREnvelope envelope_of(const Shape& shape);

}  // namespace swathe::ground
