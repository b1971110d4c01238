#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace swathe::sim {

/// What a scenario can expect something of, besides events. docs/scenarios.md defines them.
inline constexpr auto kMeasures = std::to_array<std::string_view>(
    {"mapped_share", "turn_share", "blocks", "agreement", "lines_lost", "lines_paused",
     "fault_events", "messages_missing", "messages_dropped", "manifests_missing", "bytes_received",
     "packets_refused", "power_cuts", "flights", "seconds"});

struct Expectation {
  std::string measure;  ///< One of kMeasures, "events.KIND" or "events.KIND.REASON".
  std::optional<double> at_least = {};
  std::optional<double> at_most = {};

  bool holds(double value) const {
    return value >= at_least.value_or(value) && value <= at_most.value_or(value);
  }
};

/// An event of the vehicle's, a trouble of the station's own, or a text for the pilot.
struct HeardEvent {
  double seconds = 0;  ///< The scenario's time when the station had it.
  std::string kind;
  std::string reason;
  std::string text;

  /// Whether it tells of a part that is degraded or has failed.
  bool is_fault() const { return kind.ends_with("_degraded") || kind.ends_with("_failed"); }
};

/// What came of a scenario.
struct Findings {
  std::map<std::string, double> measures = {};  ///< Of kMeasures.
  std::vector<HeardEvent> events = {};
};

/// Declares the keys of the section `expect`, and gives those that are set. `file` is for messages.
std::vector<Expectation> read_expectations(config::Settings& settings, const std::string& file);

/// Each expectation that failed, in words, and then the events if any was about them.
std::vector<std::string> unmet(const std::vector<Expectation>& expected, const Findings& findings);

}  // namespace swathe::sim
