#pragma once

#include "firmware/wire/control.hpp"
#include "hal/spectra/spectrum.hpp"

namespace swathe::firmware {

/// The command "add-target".
Command add_target_command(const hal::Spectrum& target);

/// Throws std::invalid_argument if the command is malformed.
hal::Spectrum parse_added_target(const Command& command);

}  // namespace swathe::firmware
