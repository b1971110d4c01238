#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/autopilot_model.hpp"
#include "sim/camera_faults.hpp"
#include "sim/computer.hpp"
#include "sim/expectations.hpp"
#include "sim/orbit.hpp"
#include "sim/radio_channel.hpp"
#include "sim/survey.hpp"

namespace swathe::sim {

struct StationFaults {
  Moments folder_removed = {};
  Moments archive_damaged = {};
  Moments replaced = {};  ///< By another station, with an empty folder.
};

/// What goes wrong in a simulated flight, and what must come of it all the same.
struct Scenario {
  std::filesystem::path mission = {};
  double time_limit_s = 3600;
  std::optional<double> duration_s = {};  ///< Of the cube, which sets the line rate.
  bool from_first_contact = false;        ///< Its time stands at 0 until the vehicle is heard.
  CameraFaults camera = {};
  AutopilotFaults autopilot = {};
  ComputerFaults computer = {};
  RadioFaults radio = {};
  StationFaults station = {};
  hal::Timetable power_cuts = {};
  Spans pauses = {};  ///< From a `stop` command until a `start`.
  std::vector<Expectation> expected = {};
  SurveyOptions survey = {};
  Orbit orbit = {};

  bool expects(std::string_view measure) const;
  /// When the last fault begins, not counting the radio's outages and the power cuts.
  double last_fault_s() const;
};

/// Throws std::invalid_argument naming the file, the key, the value and the limit.
Scenario load_scenario(const std::filesystem::path& file);

}  // namespace swathe::sim
