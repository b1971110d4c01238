#include "sim/scenario.hpp"

#include <algorithm>

#include "config/sections.hpp"
#include "kernels/core/require.hpp"

namespace swathe::sim {
namespace {

void require_playable(const Scenario& scenario, const std::string& file) {
  kernels::require(
      !scenario.from_first_contact ||
          !(scenario.power_cuts.at({}).inside || scenario.radio.outages.at({}).inside ||
            scenario.computer.disk_full.contain({})),
      file,
      ": times_from is first_contact, which cannot come with a power cut, an outage or "
      "a full disk at time 0");
  kernels::require(
      scenario.camera.restarts.empty() ||
          (scenario.power_cuts.intervals.empty() && scenario.computer.gpu_faults.empty()),
      file,
      ": camera.restarts_at_s cannot go with power.cuts or gpu.faults_at_s, because the flights' "
      "maps are joined by the camera's numbers");
  if (!scenario.survey.is_flown()) {
    kernels::require(!scenario.expects("turn_share"), file, ": expect.turn_share needs a survey");
    return;
  }
  kernels::require(
      !scenario.duration_s && !scenario.expects("agreement") && scenario.camera.stall_s == 0, file,
      ": a survey cannot go with duration_s, camera.stall_s or expect.agreement");
}

}  // namespace

bool Scenario::expects(std::string_view measure) const {
  return std::ranges::find(expected, measure, &Expectation::measure) != expected.end();
}

double Scenario::last_fault_s() const {
  double last_s = 0;
  for (const Spans& spans :
       {camera.silent, camera.resized, camera.overexposed, autopilot.silent, autopilot.no_fix,
        autopilot.poor_fix, autopilot.gimbal, computer.clock_unset, computer.disk_full,
        computer.disk_nearly_full, computer.disk_unwritable, computer.disk_slow,
        computer.recording_full, pauses}) {
    last_s = std::max(last_s, spans.starts().last_s());
  }
  for (const Moments& moments :
       {camera.old_frames, camera.restarts, autopilot.reboots, computer.clock_steps,
        computer.gpu_faults, computer.storage_removed, computer.outbox_damaged,
        computer.outbox_emptied, station.folder_removed, station.archive_damaged,
        station.replaced}) {
    last_s = std::max(last_s, moments.last_s());
  }
  return last_s;
}

Scenario load_scenario(const std::filesystem::path& file) {
  config::Settings settings(file, {});
  Scenario scenario;
  settings.path("mission", scenario.mission);
  settings.number("time_limit_s", scenario.time_limit_s, 0.1, 1e8);
  settings.limit("duration_s", scenario.duration_s, 0.1, 1e6);
  read_survey(settings, scenario.survey, file.string());
  scenario.from_first_contact = scenario.survey.is_flown();
  settings.either("times_from", scenario.from_first_contact, "start", "first_contact");
  read_orbit(settings, scenario.orbit, file.string());
  read_camera_faults(settings, "camera.", scenario.camera);
  read_autopilot_faults(settings, scenario.autopilot);
  read_computer_faults(settings, scenario.computer);
  read_radio_faults(settings, scenario.radio);
  read_times(settings, "station.removed_at_s", scenario.station.folder_removed);
  read_times(settings, "station.damaged_at_s", scenario.station.archive_damaged);
  read_times(settings, "station.replaced_at_s", scenario.station.replaced);
  config::read_timetable(settings, "power.cuts", "power.cut_period_s", scenario.power_cuts);
  read_times(settings, "commands.pauses", scenario.pauses);
  scenario.expected = read_expectations(settings, file.string());
  settings.require_known_keys();
  require_playable(scenario, file.string());
  kernels::require(!scenario.orbit.is_flown() ||
                       (!scenario.from_first_contact && scenario.camera == CameraFaults{}),
                   file.string(),
                   ": an orbit cannot go with a survey, the camera's faults or times_from");
  return scenario;
}

}  // namespace swathe::sim
