#pragma once

#include <cstddef>
#include <filesystem>

/// PNG pictures of ENVI files, made line by line. No data is black.
namespace swathe::ground {

/// Viewers refuse more, so a larger image shows only every second pixel, or third, and so on.
inline constexpr std::size_t kMostPicturePixelsASide = 32767;

/// Shows each label in its class's colour, and unknown as white.
void draw_labels(const std::filesystem::path& map, const std::filesystem::path& picture);

/// The shares of a band's values that a picture shows as darkest and as brightest.
struct Stretch {
  double dark_share = 0.02;
  double bright_share = 0.02;
};

/// Shows the first three bands as red, green and blue; a single band as grey.
void draw_bands(const std::filesystem::path& cube, const std::filesystem::path& picture, Stretch stretch = {});

}  // namespace swathe::ground
