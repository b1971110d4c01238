#pragma once

#include <array>
#include <filesystem>
#include <string>

namespace swathe::ground {

/// A user's image, ready to lie under the page's map.
struct Underlay {
  /// South, west, north and east, in degrees.
  using Bounds = std::array<double, 4>;

  std::string png;  ///< In Web Mercator.
  Bounds bounds_deg{};
};

/// Has swathe-gdal make one. Throws std::invalid_argument for a file that is no GeoTIFF, or has no
/// place on the map.
Underlay load_underlay(const std::filesystem::path& geotiff);

}  // namespace swathe::ground
