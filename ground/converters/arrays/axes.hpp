#pragma once

#include <string>

#include "ground/converters/arrays/array_cube.hpp"

namespace swathe::ground {

/// Tells an array's axes apart: as `stated`, such as "bands,lines,samples", or else by their names,
/// or else by the file's other arrays. Refuses an array that these leave in doubt.
Axes axes_of(const ArrayFile& file, const Array& array, const std::string& stated);

/// Makes a cube of each matrix of bands and pixels, where `nRow` and `nCol` give the image's size.
void unfold_pixel_matrices(ArrayFile& file);

/// Refuses a matrix that the file shows to be a list of spectra, and warns of one that may be.
void require_image(const ArrayFile& file, const Array& matrix);

}  // namespace swathe::ground
