#pragma once

#include <optional>

#include "hal/clock/clock.hpp"
#include "hal/power/gauge.hpp"

namespace swathe::hal {

/// Turns a counter of joules into the mean watts since the reading before. The counter starts again
/// from 0 at `range_j`, or never if that is 0. One that stands still for seconds has failed.
/// Nothing if the counter cannot be read now. `clock` must outlive the result.
std::optional<Reading> watts_from_counter(Reading joules, double range_j, const Clock& clock);

}  // namespace swathe::hal
