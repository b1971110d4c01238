#pragma once

#include <cstddef>

#include "config/mission.hpp"
#include "firmware/preflight/findings.hpp"

// What can be judged without trying anything, and so is said at the start of a flight too.
namespace swathe::firmware {

/// The fewest lines that a tile needs for this model's spatial stages to work as they were trained.
std::size_t least_tile_lines(const pipeline::Model& model);

/// Warns of settings that spoil the map, as the part "settings".
void judge_settings(const config::Mission& mission, const pipeline::Model& model,
                    const hal::SensorInfo& sensor, Findings& findings);

/// Warns where watts or degrees are not what they seem, as the part "power".
void judge_meters(const config::PowerOptions& power, const pipeline::Limits& limits,
                  const hal::MeterInfo& meters, Findings& findings);

}  // namespace swathe::firmware
