#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "hal/formats/cube_file.hpp"
#include "hal/spectra/spectrum.hpp"

namespace swathe::hal {

/// Named spectra that share their wavelengths.
struct SpectralLibrary {
  static constexpr std::size_t kMostWavelengths = 65536;
  static constexpr std::size_t kMostSpectra = 65536;
  static constexpr std::size_t kMostValues = std::size_t{1} << 25U;  ///< Of all spectra together.

  std::string_view format;
  std::vector<double> wavelengths_nm = {};
  std::vector<std::string> names = {};
  std::vector<std::vector<float>> values = {};

  Spectrum spectrum(std::size_t index) const {
    return {names[index], wavelengths_nm, values[index]};
  }
};

/// Whether the name is that of a table or a text, and not of a cube or an ENVI library.
bool is_text_library(const std::filesystem::path& path);

/// Reads ECOSTRESS text, two columns of numbers, or CSV with a column of wavelengths and one for
/// each spectrum. Like the next, it throws std::invalid_argument with the file and the cause.
SpectralLibrary read_text_library(const std::filesystem::path& path);
SpectralLibrary read_envi_library(const CubeFile& file);

/// The mean of a window's pixels that have data, in the units that the header gives them.
Spectrum read_pixel_spectrum(const CubeFile& cube, const Crop& window);

}  // namespace swathe::hal
