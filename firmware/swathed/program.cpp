#include "firmware/swathed/program.hpp"

#include <iostream>
#include <utility>

#include "config/mission.hpp"
#include "firmware/autopilot/companion.hpp"
#include "firmware/flight.hpp"
#include "firmware/preflight/settings_check.hpp"
#include "firmware/supervision/damaged_stores.hpp"
#include "firmware/supervision/log.hpp"
#include "firmware/swathed/check.hpp"
#include "firmware/swathed/flight_setup.hpp"
#include "firmware/swathed/gpu_setup.hpp"
#include "firmware/swathed/link_setup.hpp"
#include "firmware/swathed/report.hpp"
#include "firmware/swathed/service_setup.hpp"
#include "kernels/core/device_fault.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

config::Mission read_mission(const Arguments& arguments) {
  config::Mission mission = config::load_mission(arguments.mission, arguments.overrides);
  const auto require_key = [&](bool is_set, std::string_view key) {
    kernels::require(is_set, arguments.mission, ": ", key, " is not set, and a flight needs it");
  };
  require_key(!mission.model.empty(), "model");
  require_key(arguments.driver || !mission.sensor.cube.empty() || !mission.live.genicam.empty() ||
                  !mission.live.stream.empty(),
              "sensor.replay (or sensor.genicam, or sensor.stream)");
  if (Companion::is_asked_for(mission)) {
    kernels::require(!mission.pose.mavlink.empty(), arguments.mission,
                     ": pose.mavlink is not set, and the keys under autopilot and capture need it");
  }
  require_key(!mission.link.endpoint.empty(), "link.endpoint");
  mission.compute.on_warning = log_warning;
  return mission;
}

std::unique_ptr<hal::VehicleLink> open_named_link(const config::LinkOptions& link) try {
  return open_link(link);
} catch (const std::invalid_argument& refusal) {
  throw std::invalid_argument(kernels::join_text("link.endpoint: ", refusal.what()));
}

void set_damaged_stores_aside(FlightOptions& options) {
  for (const std::filesystem::path& store : find_damaged_stores(options.storage_dir)) {
    options.notices.push_back(
        {"set_aside", "damage", 0,
         kernels::join_text(store.filename().string(), " was damaged, and is set aside as ",
                            set_aside(store).filename().string())});
  }
}

/// What lasts for as long as the program runs.
struct Program {
  const GpuSetup& gpu;
  hal::VehicleLink& link;
  hal::Watchdog* watchdog;
  bool has_flown = false;
  std::string last_outcome = {};  ///< As JSON.
};

void fly(Program& program, const config::Mission& mission, pipeline::Model model, Sensors sensors,
         const ServiceHooks* service, const std::stop_token& stop) {
  FlightSetup setup(mission, std::move(model), std::move(sensors));
  setup.require_memory();
  hal::LineSensor& sensor = *setup.sensors.lines;
  const std::unique_ptr<Companion> companion =
      Companion::open(mission, sensor.info(), setup.sensors.pose.get());
  FlightOptions options = setup.options;
  if (setup.sensors.replay != nullptr && !options.governor.pinned_tier)
    setup.sensors.replay->play_as_flown(model_id(setup.model));

  options.service = service;
  options.conditions = program.gpu.conditions(setup.exec);
  const bool is_first = !std::exchange(program.has_flown, true);
  if (is_first) options.notices = program.gpu.notices();
  set_damaged_stores_aside(options);
  // The notices point into these.
  Findings settings;
  if (is_first) judge_settings(mission, setup.model, sensor.info(), settings);
  for (const Finding& finding : settings.all())
    options.notices.push_back({"setting", finding.reason, 0, finding.text});
  for (const pipeline::FlightEvent& notice : options.notices) log_warning(notice.text);

  Flight flight({setup.exec, sensor, program.link, hal::monotonic_clock(), setup.meters,
                 setup.sensors.pose.get(), program.watchdog, companion.get()},
                setup.model, options);
  for (const std::string& warning : setup.sensors.warnings) log_warning(warning);
  Findings meters;
  judge_meters(mission.power, mission.budget, setup.meters.info(), meters);
  for (const Finding& finding : meters.all()) log_warning(finding.text);

  RunReport run{setup.exec.backend(), setup.meters.info(), flight.run(stop),
                setup.plan.memory.total_bytes()};
  run.peak_bytes = setup.memory.peak_bytes(setup.exec, setup.plan.memory);
  log_outcome(run);
  program.last_outcome = to_json(run);
}

void fly_mission(const Arguments& arguments, const config::Mission& mission, const GpuSetup& gpu,
                 const std::stop_token& stop) {
  const std::unique_ptr<hal::Watchdog> watchdog = hal::open_systemd_watchdog();
  pipeline::Model model = pipeline::load_model(mission.model);
  check_service(mission, model);
  Sensors sensors = open_sensors(mission, arguments.driver);
  const std::unique_ptr<hal::VehicleLink> link = open_named_link(mission.link);
  Program program{gpu, *link, watchdog.get()};
  if (mission.service.is_enabled) {
    const auto fly_turn = [&](const config::Mission& of_flight, Sensors of_turn,
                              const ServiceHooks& service, const std::stop_token& end) {
      fly(program, of_flight, model, std::move(of_turn), &service, end);
    };
    run_service(mission, model, std::move(sensors), arguments.driver, fly_turn, stop);
  } else {
    fly(program, mission, std::move(model), std::move(sensors), nullptr, stop);
  }
  if (arguments.json) std::cout << program.last_outcome;
}

}  // namespace

void run_program(const Arguments& arguments, const std::stop_token& stop) {
  config::Mission mission = read_mission(arguments);
  GpuSetup gpu(mission, stop);
  if (arguments.check) {
    check_service(mission, pipeline::load_model(mission.model));
    return check_mission(arguments, mission, gpu, stop);
  }
  try {
    fly_mission(arguments, mission, gpu, stop);
  } catch (const kernels::DeviceFault& fault) {
    gpu.note_fault(fault.what());
    throw;
  }
  gpu.note_clean_end();
}

}  // namespace swathe::firmware
