#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "firmware/wire/described.hpp"

/// PNG pictures of ENVI files, made line by line. No data is black.
namespace swathe::ground {

/// Viewers refuse more, so a larger image shows only every second pixel, or third, and so on.
inline constexpr std::size_t kMostPicturePixelsASide = 32767;

/// Shows each label in its class's colour, and unknown as white.
void draw_labels(const std::filesystem::path& map, const std::filesystem::path& picture);

/// A colour between those of the stops around the value. The stops ascend, and there are at least
/// two.
firmware::RasterInfo::Rgb ramp_color(const std::vector<firmware::RasterInfo::RampStop>& ramp,
                                     double value);

/// Shows each value in its colour on the ramp.
void draw_ramp(const std::filesystem::path& map, const std::filesystem::path& picture,
               const std::vector<firmware::RasterInfo::RampStop>& ramp);

/// The shares of a band's values that a picture shows as darkest and as brightest.
struct Stretch {
  double dark_share = 0.02;
  double bright_share = 0.02;
};

/// Turns values into levels from 0 to 255, stretched to suit a sample of them.
class Scale {
 public:
  Scale(std::vector<float> values, Stretch stretch);

  std::uint8_t level(double value) const;

 private:
  double dark_ = 0;
  double bright_ = 0;
};

/// Shows these bands as red, green and blue.
void draw_colors(const std::filesystem::path& cube, const std::filesystem::path& picture,
                 const std::array<std::size_t, 3>& bands, Stretch stretch = {});

/// Shows the first three bands as red, green and blue; a single band as grey.
void draw_bands(const std::filesystem::path& cube, const std::filesystem::path& picture,
                Stretch stretch = {});

}  // namespace swathe::ground
