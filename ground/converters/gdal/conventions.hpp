#pragma once

#include <gdal_priv.h>

#include "ground/converters/arrays/array.hpp"

namespace swathe::ground {

/// Applies NetCDF's conventions for values, which GDAL leaves to its caller: `_Unsigned`, the
/// default fill value, and the valid range, outside which `array` then reads as no data.
void follow_conventions(Array& array, const GDALMDArray& variable, bool has_default_fill);

}  // namespace swathe::ground
