#pragma once

#include <string>
#include <string_view>

#include "ground/mosaic/mosaic_result.hpp"

namespace swathe::ground {

/// One HTML file that needs no other, and no script. `png_base64` is the whole grid's picture.
std::string report_page(const MosaicJob& job, const MosaicResult& result,
                        std::string_view png_base64);

}  // namespace swathe::ground
