#pragma once

#include <ogr_spatialref.h>

#include "ground/converters/arrays/array_cube.hpp"

namespace swathe::ground {

/// Places a NetCDF cube by the coordinates along its axes, with north at the top, as GDAL does.
/// `system` may be empty. Warns of a cube that lies on the globe, but on no grid.
void place_grid(const ArrayFile& file, OGRSpatialReference system, ArrayCube& cube);

}  // namespace swathe::ground
