#pragma once

#include <array>
#include <string_view>

#include "hal/formats/cube_file.hpp"

namespace swathe::hal {

/// ENVI's `data type` for each SampleType, in that enumeration's order.
inline constexpr std::array<unsigned, 9> kEnviDataTypes{1, 2, 12, 3, 13, 14, 15, 4, 5};

/// Reads the bytes of a .hdr file. The paths are left empty. Throws std::invalid_argument with the
/// cause if the values could not be read rightly; doubts about anything else become warnings.
CubeFile parse_envi_header(std::string_view bytes);

}  // namespace swathe::hal
