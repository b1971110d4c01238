#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "firmware/flight_plan.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/governor/policy.hpp"

namespace swathe::firmware {

class SelfTest;

/// What the self-test found that the tiers cost.
struct TierMeasurements {
  std::vector<pipeline::TierCost> tiers;
  double idle_w = 0;
  hal::EnergySource source = hal::EnergySource::absent;
};

/// What the sensor will ask of the flight.
struct Demand {
  double line_rate_hz = 0;  ///< 0 if it waits for us, or does not say.
  std::optional<std::uint64_t> lines = {};
  std::optional<double> temperature_c = {};
  std::string line_rate_name = "sensor.line_rate_hz";  ///< What advice calls the rate.
  std::size_t least_tile_lines = 1;                    ///< Advice names no shorter tiles.
};

struct TierForecast {
  double tile_ms = 0;
  double lines_per_second = 0;  ///< The most that it sustains.
  double power_w = 0;           ///< At the sensor's rate, or flat out if there is none.
  pipeline::Utilisation utilisation = {};
};

/// A limit that a tier breaks, and a setting that would do.
struct BrokenLimit {
  pipeline::Reason reason = pipeline::Reason::room;
  std::string text;
};

struct Forecast {
  std::vector<TierForecast> tiers;
  std::size_t tier = 0;  ///< The one that the flight would start on.
  double idle_w = 0;
  hal::EnergySource source = hal::EnergySource::absent;
  /// Empty if that tier fits. Otherwise the text of the first of `broken`.
  std::string objection = {};
  std::vector<BrokenLimit> broken = {};  ///< By that tier, the worst first.
};

/// Measures the tiers with more care than a take-off has time for.
TierMeasurements measure_tiers(SelfTest& test, const pipeline::Model& model,
                               const pipeline::Limits& limits, const hal::Meters& meters);

/// What the governor would make of these measurements.
Forecast forecast_flight(const TierMeasurements& measurements, const FlightPlan& plan,
                         const pipeline::GovernorSettings& governor, const Demand& demand);

}  // namespace swathe::firmware
