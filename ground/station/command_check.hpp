#pragma once

#include "firmware/wire/control.hpp"

namespace swathe::ground {

/// Throws std::invalid_argument for arguments that the vehicle would refuse, perhaps hours later.
void check_command(const firmware::Command& command);

}  // namespace swathe::ground
