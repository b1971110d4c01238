#pragma once

#include <cstddef>
#include <string_view>

#include "hal/formats/cube_file.hpp"

namespace swathe::hal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::size_t kMostNpyHeaderBytes = std::size_t{1} << 16U;

/// Reads the beginning of a .npy file whose array is lines x samples, or lines x samples x bands.
/// The paths are left empty. Throws std::invalid_argument with the cause.
CubeFile parse_npy_header(std::string_view bytes);

}  // namespace swathe::hal
