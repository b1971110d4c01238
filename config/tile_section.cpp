#include "config/sections.hpp"

namespace swathe::config {

void read_tile(Settings& settings, TileOptions& tile) {
  settings.count("tile.lines", tile.lines, 1, 4096);
  settings.count("tile.slots", tile.slots, 0, 1024);
  settings.count("tile.halo_lines", tile.halo_lines, 0, 256);
}

}  // namespace swathe::config
