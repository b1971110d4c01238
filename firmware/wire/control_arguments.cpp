#include "firmware/wire/control_arguments.hpp"

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {

double parse_exposure_us(const Command& command) {
  constexpr int kMostUs = 100'000'000;  // As for camera.exposure_ms.
  kernels::require(command.arguments.size() == 1, "exposure takes one argument, not ",
                   command.arguments.size());
  const std::string& text = command.arguments.front();
  const double exposure_us = hal::parse_number(hal::trimmed(text)).value_or(0);
  kernels::require(exposure_us >= 1 && exposure_us <= kMostUs, "the exposure is ",
                   hal::in_quotes(text), "; it must be a number of microseconds from 1 to ",
                   kMostUs);
  return exposure_us;
}

}  // namespace swathe::firmware
