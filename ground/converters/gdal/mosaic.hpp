#pragma once

#include "ground/mosaic/mosaic_job.hpp"

namespace swathe::ground {

/// Writes the GeoTIFF and its report, and warnings to standard output.
void make_mosaic(const MosaicJob& job);

}  // namespace swathe::ground
