#pragma once

#include <cstddef>
#include <string>

#include "firmware/flight.hpp"

// What swathed says of a run. docs/flying.md lists the JSON keys.
namespace swathe::firmware {

struct RunReport {
  kernels::Backend backend;
  const hal::MeterInfo& meters;
  FlightReport flight;
  std::size_t planned_bytes = 0;
  std::size_t peak_bytes = 0;
};

void log_outcome(const RunReport& run);
std::string to_json(const RunReport& run);

}  // namespace swathe::firmware
