#pragma once

#include <filesystem>

namespace swathe::ground {

/// swathe-gdal's side of `load_underlay`. Writes the picture, and its bounds as four doubles.
void make_underlay(const std::filesystem::path& geotiff, const std::filesystem::path& png,
                   const std::filesystem::path& bounds);

}  // namespace swathe::ground
