#pragma once

#include <cstddef>

#include "firmware/flight_plan.hpp"
#include "firmware/swathed/process_memory.hpp"
#include "firmware/swathed/sensors.hpp"

namespace swathe::firmware {

/// What a check and a flight have in common: the back end, the calibrated model and the plan.
struct FlightSetup {
  /// Open the link first, since the plan counts what the process holds by now. Throws
  /// std::invalid_argument if the parts do not fit together. The mission must outlive it.
  FlightSetup(const config::Mission& given, pipeline::Model loaded, Sensors opened);
  FlightSetup(const FlightSetup&) = delete;
  FlightSetup& operator=(const FlightSetup&) = delete;

  /// With the program's own memory.
  FlightPlan plan_for(const pipeline::Model& flown, std::size_t tile_lines) const;
  /// Throws std::invalid_argument, with advice, if the plan breaks budget.memory_mib.
  void require_memory() const;

  const config::Mission& mission;
  pipeline::Model model;
  Sensors sensors;
  ProcessMemory memory;
  kernels::Executor exec;
  hal::Meters meters;
  FlightOptions options;
  pipeline::MemoryItem overhead;
  FlightPlan plan;
};

}  // namespace swathe::firmware
