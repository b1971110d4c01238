#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hal/power/meters.hpp"

namespace swathe::config {

struct PowerOptions {
  std::string board = "auto";  ///< Or a known board's name, or the absolute path of a board file.
  hal::EnumSetting<hal::Meter> meter = hal::Meter::automatic;
  std::filesystem::path root = "/";
};

/// The boards in config/boards/, which are compiled in.
std::vector<hal::Board> known_boards();

/// Finds the board. Throws std::invalid_argument, naming the file and the key, for a bad one.
hal::MeterOptions meter_options(const PowerOptions& power);

}  // namespace swathe::config
