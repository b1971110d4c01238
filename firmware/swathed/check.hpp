#pragma once

#include <stop_token>

#include "firmware/swathed/gpu_setup.hpp"
#include "firmware/swathed/program.hpp"

namespace swathe::firmware {

/// `swathed --check`: prints the report, and then for a no-go throws std::invalid_argument with
/// the objection. A self-test that failed throws what it threw.
void check_mission(const Arguments& arguments, const config::Mission& mission, const GpuSetup& gpu,
                   const std::stop_token& stop);

}  // namespace swathe::firmware
