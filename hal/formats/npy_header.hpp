#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hal/formats/cube_file.hpp"

namespace swathe::hal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::size_t kMostNpyHeaderBytes = std::size_t{1} << 16U;

/// What the header of a .npy file says of an array of any shape.
struct NpyArray {
  std::string descriptor = {};  ///< NumPy's name of the type, such as "<f4".
  std::vector<std::size_t> shape = {};
  bool is_fortran = false;
  std::uint64_t offset_bytes = 0;
};

/// Each throws std::invalid_argument with the cause.
NpyArray parse_npy_array(std::string_view bytes);
SampleType npy_type(std::string_view descriptor);

/// Reads the beginning of a .npy file whose array is lines x samples, or lines x samples x bands.
/// The paths are left empty. Throws std::invalid_argument with the cause.
CubeFile parse_npy_header(std::string_view bytes);

}  // namespace swathe::hal
