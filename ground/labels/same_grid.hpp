#pragma once

#include "hal/formats/cube_header.hpp"
#include "hal/line/place.hpp"

namespace swathe::ground {

/// True for what some programs write for a raster that has no place.
bool only_counts_pixels(const hal::Place& place);

bool have_same_size(const hal::CubeHeader& a, const hal::CubeHeader& b);

/// Whether the headers alone show that two rasters have the same pixels, to a hundredth of one.
/// Both must have a place.
bool lie_on_same_grid(const hal::CubeHeader& a, const hal::CubeHeader& b);

}  // namespace swathe::ground
