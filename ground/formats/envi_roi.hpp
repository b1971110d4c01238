#pragma once

#include <filesystem>
#include <vector>

#include "ground/formats/class_list.hpp"
#include "ground/formats/pixel_mark.hpp"

// The text that ENVI Classic writes for regions of interest. Comments give each region's name and
// size, and then come the pixels of one region after another, as ID, X and Y counted from 1.
namespace swathe::ground {

bool is_envi_roi_text(const std::filesystem::path& path);

/// Gives `image` the size that the file states, and refuses it if it has another.
std::vector<PixelMark> read_envi_roi_text(const std::filesystem::path& path, hal::CubeHeader& image,
                                          ClassList& classes);

}  // namespace swathe::ground
