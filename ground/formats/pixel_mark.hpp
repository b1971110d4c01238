#pragma once

#include <cstddef>
#include <cstdint>

namespace swathe::ground {

/// A pixel that a file names, counting from 0.
struct PixelMark {
  std::uint32_t line;
  std::uint32_t sample;
  std::size_t class_index;  ///< In the file's ClassList.
};

}  // namespace swathe::ground
