#pragma once

#include <filesystem>

// Two files of 16-bit labels, laid over each other a piece at a time.
namespace swathe::ground {

/// Gives each pixel of `map` that has no data the label of `other`.
void fill_gaps(const std::filesystem::path& map, const std::filesystem::path& other);

/// Of the pixels that `map` has data for, the share that `other` labels alike.
double agreement(const std::filesystem::path& map, const std::filesystem::path& other);

}  // namespace swathe::ground
