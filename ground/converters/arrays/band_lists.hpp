#pragma once

#include <string>
#include <vector>

#include "ground/converters/arrays/array_cube.hpp"

// What a file of arrays says about a cube's bands.
namespace swathe::ground {

struct BandList {
  std::string name;
  std::vector<double> values;
  std::string units = {};
  std::string axis_name = {};
};

/// A float32 is taken as the shortest decimal that gives it, so that 450.1 is not 450.100006.
double as_written(double value);

/// Every list that could be the array's wavelengths, whatever its length. The likeliest is last.
std::vector<BandList> wavelength_lists(const ArrayFile& file, const Array& array);

/// Fills in the wavelengths, widths, bad bands, fill value, scales and offsets.
void describe_bands(const ArrayFile& file, ArrayCube& cube);

}  // namespace swathe::ground
