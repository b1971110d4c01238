#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "firmware/flight.hpp"

// What swathed tells its user. docs/flying.md lists the JSON keys.
namespace swathe::firmware {

struct CheckReport {
  kernels::Backend backend;
  std::string device;
  const FlightPlan& plan;
  std::size_t budget_mib = 0;
  std::optional<std::chrono::nanoseconds> self_test = {};  ///< Nothing means no-go.
};

std::string to_text(const CheckReport& check);
std::string to_json(const CheckReport& check);

struct RunReport {
  kernels::Backend backend;
  const pipeline::Model& model;
  FlightReport flight;
  std::size_t planned_bytes = 0;
  std::size_t peak_bytes = 0;
};

void log_outcome(const RunReport& run);
std::string to_json(const RunReport& run);

}  // namespace swathe::firmware
