#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "ground/converters/arrays/array.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// Which of an array's axes is which. Any other axis has a length of 1.
struct Axes {
  std::size_t line = 0;
  std::size_t sample = 1;
  std::optional<std::size_t> band = {};
  bool is_assumed = false;  ///< Nothing in the file says that the bands are where they are taken.
};

struct CubePart {
  Array array;
  Axes axes;

  std::size_t lines() const { return array.shape[axes.line]; }
  std::size_t samples() const { return array.shape[axes.sample]; }
  std::size_t bands() const { return axes.band ? array.shape[*axes.band] : 1; }
};

struct BandSource {
  std::size_t part = 0;
  std::size_t band = 0;
};

/// A cube whose bands lie in one or more arrays of the same type, lines and samples.
struct ArrayCube {
  std::vector<CubePart> parts = {};
  std::vector<BandSource> bands = {};
  hal::CubeHeader header = {};
  bool is_bottom_up = false;  ///< The arrays' last line is the cube's first.
};

/// With all the bands of each part in turn. Refuses parts that differ, or are beyond the limits.
ArrayCube cube_of(const std::filesystem::path& file, std::vector<CubePart> parts);

/// Writes it as ENVI, and warns if its axes were assumed and are doubtful.
void write_cube(const ArrayCube& cube, const std::filesystem::path& file,
                const std::filesystem::path& output);

}  // namespace swathe::ground
