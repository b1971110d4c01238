#pragma once

#include "ground/converters/gdal/footprints.hpp"

namespace swathe::ground {

/// Gives each pixel of the image the value that the job's raster has at the pixel's centre, or 0.
void warp_labels(const LabelJob& job, const Footprints& image);

}  // namespace swathe::ground
