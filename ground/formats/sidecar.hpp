#pragma once

#include <filesystem>
#include <optional>

#include "hal/formats/cube_file.hpp"

// ENVI keeps what it knows of a TIFF file in a header beside it.
namespace swathe::ground {

/// The header beside an image, unless that has a raw data file of its own.
std::optional<std::filesystem::path> sidecar_of(const std::filesystem::path& image);

/// The TIFF file that a header says it describes, if there is one.
std::optional<std::filesystem::path> tiff_of_sidecar(const std::filesystem::path& header);

/// Reads a header whatever its `file type`. Throws std::invalid_argument with the cause.
hal::CubeFile read_sidecar(const std::filesystem::path& header);

}  // namespace swathe::ground
