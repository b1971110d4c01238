#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "firmware/wire/message.hpp"

namespace swathe::ground {

/// Consecutive lines, counted from a tile's first.
struct LineRun {
  std::size_t first = 0;
  std::size_t lines = 0;
};

/// The lines of a class tile that are to be drawn in a flight's folder: those that no later message
/// has mapped again. Tiles come in any order, so the folder keeps the sequence number of the last
/// remapped tile that had each line.
std::vector<LineRun> claim_lines(const std::filesystem::path& folder,
                                 const firmware::ClassTile& tile, std::uint64_t sequence);

}  // namespace swathe::ground
