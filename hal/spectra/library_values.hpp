#pragma once

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>

#include "hal/spectra/library.hpp"
#include "hal/storage/file.hpp"

// What the readers of libraries share.
namespace swathe::hal {

/// NaN for the numbers that mark a deleted value, such as the USGS's -1.23e34, and -9999.
inline float library_value(double value) {
  return std::abs(value) <= 1e15 && value != -9999 ? static_cast<float>(value) : NAN;
}

inline void require_library_size(const std::filesystem::path& path, std::size_t spectra,
                                 std::size_t wavelengths) {
  using Library = SpectralLibrary;
  if (spectra <= Library::kMostSpectra && wavelengths <= Library::kMostWavelengths &&
      spectra * wavelengths <= Library::kMostValues)
    return;
  refuse_file(path, "is too large; a library may have " + std::to_string(Library::kMostSpectra) +
                        " spectra, " + std::to_string(Library::kMostWavelengths) +
                        " wavelengths, and " + std::to_string(Library::kMostValues) +
                        " values in all");
}

}  // namespace swathe::hal
