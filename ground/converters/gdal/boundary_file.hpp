#pragma once

#include <vector>

#include "ground/converters/gdal/zone.hpp"
#include "ground/mosaic/boundary.hpp"
#include "ground/mosaic/mosaic_job.hpp"

namespace swathe::ground {

/// The polygons of the job's boundary, in the zone. Refuses a file that has none near `flown`.
std::vector<BoundaryPolygon> read_boundary(const MosaicJob& job, const Zone& zone,
                                           const Extent& flown, const hal::Warn& warn);

}  // namespace swathe::ground
