#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "firmware/flight_forecast.hpp"

namespace swathe::firmware {

struct Preflight;

/// What `swathed --check` prints. docs/preflight.md lists the JSON keys.
struct CheckReport {
  kernels::Backend backend;
  std::string device;
  const pipeline::Model& model;
  const FlightPlan& plan;
  const hal::MeterInfo& meters;
  std::size_t budget_mib = 0;
  std::optional<Forecast> forecast = {};  ///< Nothing if the self-test was not reached.
  std::string objection = {};             ///< Empty means go.
  const Preflight* preflight = nullptr;
};

std::string to_text(const CheckReport& check);
std::string to_json(const CheckReport& check);

}  // namespace swathe::firmware
