#pragma once

#include <string>

#include "ground/mosaic/mosaic_result.hpp"

namespace swathe::ground {

/// A PNG of the job's finished GeoTIFF, from the finest overview that suits a page.
std::string mosaic_picture_base64(const MosaicJob& job, const MosaicResult& result);

}  // namespace swathe::ground
