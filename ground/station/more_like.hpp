#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>

#include "firmware/wire/control.hpp"

namespace swathe::ground {

/// The command that makes a target of the alert or detection at this pixel of a flight. Without a
/// name, it is named for the pixel. Throws std::invalid_argument if the flight's log has none
/// there.
firmware::Command more_like_command(const std::filesystem::path& flight_folder, std::uint64_t line,
                                    std::size_t sample, const std::string& name);

}  // namespace swathe::ground
