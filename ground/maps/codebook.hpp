#pragma once

#include <array>
#include <cstddef>

#include "ground/maps/legend.hpp"
#include "kernels/core/matrix.hpp"

/// A codebook is a cube one sample wide, whose line i is the spectrum of label i + 1 of a map.
namespace swathe::ground {

/// The bands to show as red, green and blue: those colours, or else three spread over the spectrum.
std::array<std::size_t, 3> display_bands(const hal::CubeHeader& header);

/// Gives each code the colour of its spectrum, so that the map looks like the scene.
Legend codebook_legend(const kernels::Matrix<float>& codebook, const hal::CubeHeader& header);

hal::CubeHeader codebook_header(std::size_t codes, const hal::CubeHeader& cube);

}  // namespace swathe::ground
