#pragma once

#include <string>

#include "hal/formats/cube_file.hpp"

namespace swathe::ground {

/// Finds the bands that have no data in any pixel, as the water bands of many products do, and
/// marks them as empty and bad. They would otherwise leave no pixel with data. It reads only until
/// every band has shown a value, which is usually one line.
hal::CubeFile with_empty_bands(hal::CubeFile cube);

/// Names those bands. For a cube that has some.
std::string empty_bands_warning(const hal::CubeFile& cube);

}  // namespace swathe::ground
