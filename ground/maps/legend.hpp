#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "ground/maps/png_writer.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

inline constexpr Rgb kNoDataColor{0, 0, 0};
inline constexpr Rgb kUnknownColor{255, 255, 255};

/// Entry i describes label i + 1.
using Legend = std::vector<hal::ClassEntry>;

/// A label's colour where no file gives one. The first dozens are easy to tell apart.
Rgb label_color(std::size_t label);

/// The classes that a header lists after label 0, which may lack names or colours.
Legend stated_legend(const hal::CubeHeader& header);

/// At least `labels` entries, each with a name (`noun` and its number, if it had none) and a
/// colour.
Legend completed(Legend legend, std::size_t labels, std::string_view noun = "Class");

}  // namespace swathe::ground
