#pragma once

#include "ground/analysis/pixels.hpp"
#include "pipeline/spectra/band_table.hpp"

// For the analyses that compare a cube with the world outside it, and so need its true values.
namespace swathe::ground {

/// Applies the header's gains, offsets and reflectance scale factor. Bad bands become 0.
void convert_to_true_values(const hal::CubeReader& cube, Pixels& pixels);

/// Each band's median, which hot pixels do not move. Zeros are left out, as borders have them.
std::vector<double> typical_spectrum(kernels::MatrixView<const float> pixels);

/// Its unit is left to be set.
pipeline::BandTable band_table_of(const hal::CubeReader& cube);

}  // namespace swathe::ground
