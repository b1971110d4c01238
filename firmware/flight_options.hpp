#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "firmware/downlink.hpp"
#include "pipeline/tile.hpp"

namespace swathe::firmware {

struct FlightOptions {
  std::string vehicle = "vehicle";
  std::filesystem::path storage_dir;
  std::size_t tile_lines = pipeline::kDefaultTileLines;
  std::size_t ring_tiles = 0;  ///< 0 suits the ring to the back end and the sensor.
  DownlinkOptions downlink = {};
};

}  // namespace swathe::firmware
