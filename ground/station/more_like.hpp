#pragma once

#include <filesystem>
#include <string>

#include "firmware/wire/control.hpp"

namespace swathe::ground {

/// The command that makes a target of the alert or detection at LINE,SAMPLE of a flight. Without a
/// name, it is named for the pixel. Throws std::invalid_argument if the flight's log has none
/// there.
firmware::Command more_like_command(const std::filesystem::path& flight_folder,
                                    const std::string& position, const std::string& name);

}  // namespace swathe::ground
