#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "hal/formats/cube_reader.hpp"

/// Dark and white captures: which of their lines count, and whether they suit a scene.
namespace swathe::pipeline {

struct LineRange {
  std::size_t first = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - first; }
};

/// Those that the header marks as taken with the shutter shut, or else all.
LineRange shut_lines(const hal::CubeHeader& capture);

/// Without the lines that the header marks as dark, and without those at either end that rise
/// under half as far above the dark frame as most do. An empty dark frame is a level of 0.
LineRange lit_lines(hal::CubeReader& capture, std::span<const float> dark);

/// Refuses a reference whose bands are plainly not those of `other`, which names the cube or sensor
/// with `other_nm`. Gives a warning where they differ no more than two calibrations of one camera
/// might.
std::optional<std::string> compare_wavelengths(const std::filesystem::path& reference,
                                               std::span<const double> reference_nm,
                                               const std::string& other,
                                               std::span<const double> other_nm);

}  // namespace swathe::pipeline
