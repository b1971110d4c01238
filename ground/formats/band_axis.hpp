#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "hal/formats/cube_file.hpp"

// For arrays that do not say which of their axes has the bands.
namespace swathe::ground {

enum class BandAxis : std::uint8_t { as_read, another, unclear };

/// Judges by some of the cube's lines. The mean changes far more from band to band than from line
/// to line or from sample to sample.
BandAxis judge_band_axis(const hal::CubeFile& cube);

/// Says how the cube was read, and how to state its axes. `variable` may be empty.
std::string axes_warning(const hal::CubeHeader& header, const std::filesystem::path& file,
                         const std::string& variable);

}  // namespace swathe::ground
