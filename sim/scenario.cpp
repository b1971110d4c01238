#include "sim/scenario.hpp"

#include <algorithm>

#include "config/sections.hpp"
#include "kernels/core/require.hpp"

namespace swathe::sim {

bool Scenario::expects(std::string_view measure) const {
  return std::ranges::find(expected, measure, &Expectation::measure) != expected.end();
}

Scenario load_scenario(const std::filesystem::path& file) {
  config::Settings settings(file, {});
  Scenario scenario;
  settings.path("mission", scenario.mission);
  settings.number("time_limit_s", scenario.time_limit_s, 0.1, 1e8);
  read_camera_faults(settings, "camera.", scenario.camera);
  read_radio_faults(settings, scenario.radio);
  config::read_timetable(settings, "power.cuts", "power.cut_period_s", scenario.power_cuts);
  for (const std::string_view measure : kMeasures) {
    Expectation expectation{std::string(measure)};
    const std::string key = "expect." + expectation.measure;
    settings.limit(key + ".at_least", expectation.at_least, 0, 1e15);
    settings.limit(key + ".at_most", expectation.at_most, 0, 1e15);
    kernels::require(!expectation.at_least || expectation.holds(*expectation.at_least),
                     file.string(), ": ", key, ".at_least is above its at_most");
    if (expectation.at_least || expectation.at_most) scenario.expected.push_back(expectation);
  }
  settings.require_known_keys();
  return scenario;
}

}  // namespace swathe::sim
