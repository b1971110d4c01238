#pragma once

#include "hal/formats/cube_file.hpp"

namespace swathe::hal {

/// GDAL keeps a mask, and whatever it does not put in an ENVI header, in files beside the data. The
/// vehicle has no GDAL to read them with, so this warns of what they add to the header.
void warn_of_unread_sidecars(CubeFile& cube);

}  // namespace swathe::hal
