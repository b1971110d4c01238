#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "ground/simulation/joined_map.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "sim/expectations.hpp"
#include "sim/survey_camera.hpp"

namespace swathe::ground {

/// What a simulation needs to fly its cube as a field, in strips.
class SimulatedSurvey {
 public:
  /// `clock` must outlive it.
  SimulatedSurvey(const sim::SurveyOptions& options, const hal::ReplayOptions& cube,
                  const sim::ScenarioClock& clock);
  SimulatedSurvey(const SimulatedSurvey&) = delete;
  SimulatedSurvey& operator=(const SimulatedSurvey&) = delete;

  const sim::Survey& plan() const { return plan_; }
  const std::shared_ptr<sim::SurveyCamera>& camera() const { return camera_; }

  /// KEY=VALUE for the mission, so that it describes the simulated camera as it is mounted.
  std::vector<std::string> mounting() const;

  /// Gives `folder` the flights as a station has them, and the field's outline.
  void keep(const std::vector<ReceivedFlight>& flights, const std::filesystem::path& folder) const;

  /// Sets mapped_share and turn_share from the labels in `map`, which is empty if there are none.
  void measure(const std::filesystem::path& map, sim::Findings& findings) const;

 private:
  sim::Survey plan_;
  std::shared_ptr<sim::SurveyCamera> camera_;
};

}  // namespace swathe::ground
