#pragma once

#include <vector>

#include <gdal.h>

#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// The legend of a label map, from label 0. A GeoTIFF has no place for class names, so they are
/// metadata, or categories or an attribute table in a file beside it.
std::vector<hal::ClassEntry> classes_of_band(GDALRasterBandH band);

}  // namespace swathe::ground
