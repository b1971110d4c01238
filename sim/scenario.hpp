#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/camera_faults.hpp"
#include "sim/radio_channel.hpp"

namespace swathe::sim {

/// What a scenario can expect something of. docs/scenarios.md defines them.
inline constexpr std::array<std::string_view, 9> kMeasures{
    "mapped_share",    "agreement",  "messages_missing", "messages_dropped", "bytes_received",
    "packets_refused", "power_cuts", "flights",          "seconds"};

struct Expectation {
  std::string measure;
  std::optional<double> at_least = {};
  std::optional<double> at_most = {};

  bool holds(double value) const {
    return value >= at_least.value_or(value) && value <= at_most.value_or(value);
  }
};

/// What goes wrong in a simulated flight, and what must come of it all the same.
struct Scenario {
  std::filesystem::path mission = {};
  double time_limit_s = 3600;
  CameraFaults camera = {};
  RadioFaults radio = {};
  hal::Timetable power_cuts = {};
  std::vector<Expectation> expected = {};

  bool expects(std::string_view measure) const;
};

/// Throws std::invalid_argument naming the file, the key, the value and the limit.
Scenario load_scenario(const std::filesystem::path& file);

}  // namespace swathe::sim
