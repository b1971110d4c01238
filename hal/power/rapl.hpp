#pragma once

#include <filesystem>
#include <optional>

#include "hal/clock/clock.hpp"
#include "hal/power/gauge.hpp"

namespace swathe::hal {

/// The watts of an x86 machine's processor packages. Nothing unless their counters can be read,
/// which usually takes root.
std::optional<Gauge> open_rapl(const std::filesystem::path& root,
                               const Clock& clock = monotonic_clock());

}  // namespace swathe::hal
