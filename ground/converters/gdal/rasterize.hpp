#pragma once

#include "ground/converters/gdal/features.hpp"
#include "ground/converters/gdal/footprints.hpp"

namespace swathe::ground {

/// A polygon labels the pixels whose centre it holds, and a point the pixel that holds it. A pixel
/// that gets two classes stays unlabelled.
void rasterize_labels(const LabelJob& job, Features features, const Footprints& image);

}  // namespace swathe::ground
