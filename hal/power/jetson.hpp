#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "hal/power/board.hpp"
#include "hal/power/gauge.hpp"

// `root` is the folder that holds sys/, etc/ and var/. Nothing here writes to it.
namespace swathe::hal {

/// The first of `boards` that the device tree names.
std::optional<Board> detect_board(const std::filesystem::path& root, std::span<const Board> boards);

/// The sum of these INA3221 and INA238 rails, in watts. Nothing unless all of them exist.
std::optional<Gauge> open_rails(const std::filesystem::path& root,
                                std::span<const std::string> rails);

/// The hottest of the zones of these types that answers. Nothing if none exists.
std::optional<Gauge> open_thermal_zones(const std::filesystem::path& root,
                                        std::span<const std::string> types);

/// The nvpmodel mode's name, such as "15W", or its number if it has none.
std::optional<std::string> read_power_mode(const std::filesystem::path& root);

}  // namespace swathe::hal
