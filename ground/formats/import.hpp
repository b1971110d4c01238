#pragma once

#include <filesystem>

#include "ground/maps/legend.hpp"
#include "hal/formats/cube_file.hpp"

// Opens every kind of file that the ground reads. GeoTIFF, MATLAB and CSV files are unpacked once
// into a temporary ENVI copy, which lasts as long as the process. For the main thread only.
namespace swathe::ground {

/// A cube or a map. "FILE.mat:NAME" picks a variable. The result's `header_path` is the user's
/// file.
hal::CubeFile open_cube(const std::filesystem::path& path);

/// A map of the pixels of `image`. A CSV file takes its size, and takes labels from `known`.
hal::CubeFile open_labels(const std::filesystem::path& path, const hal::CubeHeader& image,
                          const Legend& known);

/// A name for the same cube that the flight software can read, in this process or a child.
std::filesystem::path replayable(const std::filesystem::path& path);

}  // namespace swathe::ground
