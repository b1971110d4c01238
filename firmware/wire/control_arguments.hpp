#pragma once

#include "firmware/wire/control.hpp"

namespace swathe::firmware {

/// Reads the command "exposure", on the ground and again on the vehicle. Throws
/// std::invalid_argument, naming the limits.
double parse_exposure_us(const Command& command);

}  // namespace swathe::firmware
