#pragma once

#include <filesystem>
#include <vector>

#include <gdal.h>

#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// Adds what the image's metadata and an ENVI header beside it say about `bands`, which count from
/// 1. That header may also give a no-data value, a legend and a place that `header` lacks.
void describe_image_bands(GDALDatasetH dataset, const std::vector<int>& bands,
                          const std::filesystem::path& file, hal::CubeHeader& header);

}  // namespace swathe::ground
