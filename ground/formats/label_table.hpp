#pragma once

#include <filesystem>

#include "ground/maps/legend.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// Writes a CSV file of line, sample and class as an ENVI label map of the size of `image`, or just
/// large enough if that is empty. Lines and samples count from 0.
///
/// A name in `known` has its label there, in any case; the others follow in alphabetical order. If
/// every class is a whole number, those are the labels.
void convert_label_table(const std::filesystem::path& table, const hal::CubeHeader& image,
                         const Legend& known, const std::filesystem::path& output);

}  // namespace swathe::ground
