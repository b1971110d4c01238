#pragma once

#include <filesystem>

#include "ground/converters/arrays/array.hpp"

// The real, numeric arrays of a MATLAB file.
namespace swathe::ground {

/// Versions 4 to 7.
ArrayFile read_with_matio(const std::filesystem::path& path);

/// Version 7.3, which is HDF5. matio misreads the class names that Python's libraries write.
ArrayFile read_version_73(const std::filesystem::path& path);

}  // namespace swathe::ground
