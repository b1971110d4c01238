#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "sim/scenario.hpp"

namespace swathe::ground {

struct StationOptions;

struct SimulationOptions {
  std::filesystem::path mission;       ///< Empty for the defaults.
  std::vector<std::string> overrides;  ///< KEY=VALUE. They must name the model and the sensor.
  std::filesystem::path folder;        ///< Gets the map. It must exist.
  std::function<void(double fraction)> on_progress;
  std::optional<sim::Scenario> scenario = {};
  /// May add to the options of the station, before it starts.
  std::function<void(StationOptions&)> prepare_station = {};
};

struct SimulationResult {
  std::string outcome;                      ///< The JSON that swathed's last run printed, if any.
  std::string log;                          ///< Its warnings.
  std::chrono::nanoseconds last_arrival{};  ///< On the monotonic clock.
  bool in_time = true;                      ///< False if the scenario's time limit stopped it.
  sim::Findings findings = {};              ///< For a scenario.
};

/// Flies the real swathed, on a new flight, against a station on this machine. What swathed refuses
/// is thrown as std::invalid_argument with its message. A stop keeps the map so far.
SimulationResult simulate(const SimulationOptions& options, const std::stop_token& stop);

}  // namespace swathe::ground
