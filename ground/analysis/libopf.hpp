#pragma once

#include <filesystem>
#include <optional>

#include "hal/formats/cube_file.hpp"

namespace swathe::ground {

/// A LibOPF sample file, seen as a cube and a label map with a line for each sample.
///
/// The file has three 32-bit counts (samples, classes, features), and then for each sample a 32-bit
/// id, a 32-bit label and its features as floats, all little-endian.
struct OpfSamples {
  hal::CubeFile features;
  hal::CubeFile labels;
};

/// Nothing unless the name ends in .dat or .opf and the size matches the counts. ENVI data files
/// are named .dat too, so one of another size is refused only if it has no ENVI header.
std::optional<OpfSamples> inspect_libopf(const std::filesystem::path& path);

}  // namespace swathe::ground
