#pragma once

#include <functional>
#include <thread>

#include "firmware/supervision/pulse.hpp"
#include "hal/watchdog/watchdog.hpp"

namespace swathe::firmware {

/// Reports readiness, and then, until the thread that it returns is destroyed, feeds the watchdog
/// each time that every pulse has answered. `prod` wakes the threads that sleep without a limit.
std::jthread supervise(hal::Watchdog* watchdog, Pulses& pulses, std::function<void()> prod);

}  // namespace swathe::firmware
