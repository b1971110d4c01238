#pragma once

#include "config/mission.hpp"
#include "hal/power/meters.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::firmware {

/// Throws std::invalid_argument for a tier that the model lacks, or a limit that nothing on this
/// machine could be held against.
pipeline::GovernorSettings governor_settings(const config::Budget& budget,
                                             const pipeline::Model& model,
                                             const hal::MeterInfo& meters);

}  // namespace swathe::firmware
