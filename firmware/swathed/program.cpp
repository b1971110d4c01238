#include "firmware/swathed/program.hpp"

#include <iostream>
#include <optional>

#include "config/mission.hpp"
#include "firmware/flight.hpp"
#include "firmware/flight_budget.hpp"
#include "firmware/supervision/damaged_stores.hpp"
#include "firmware/supervision/gpu_faults.hpp"
#include "firmware/supervision/log.hpp"
#include "firmware/swathed/check_report.hpp"
#include "firmware/swathed/link_setup.hpp"
#include "firmware/swathed/process_memory.hpp"
#include "firmware/swathed/report.hpp"
#include "firmware/swathed/sensors.hpp"
#include "kernels/core/device.hpp"
#include "kernels/core/device_fault.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using kernels::join_text;

config::Mission read_mission(const Arguments& arguments) {
  config::Mission mission = config::load_mission(arguments.mission, arguments.overrides);
  const auto require_key = [&](bool is_set, std::string_view key) {
    kernels::require(is_set, arguments.mission, ": ", key, " is not set, and a flight needs it");
  };
  require_key(!mission.model.empty(), "model");
  require_key(arguments.driver || !mission.sensor.cube.empty() || !mission.live.genicam.empty() ||
                  !mission.live.stream.empty(),
              "sensor.replay (or sensor.genicam, or sensor.stream)");
  require_key(!mission.link.endpoint.empty(), "link.endpoint");
  mission.compute.on_warning = log_warning;
  return mission;
}

FlightOptions flight_options(const config::Mission& mission) {
  return {.vehicle = mission.vehicle,
          .storage_dir = mission.storage.dir,
          .tile_lines = mission.tile.lines,
          .ring_tiles = mission.tile.slots,
          .recording = mission.recording,
          .products = mission.products,
          .downlink = downlink_options(mission),
          .deferred_bytes = mission.storage.deferred_mib * kMebibyte};
}

/// Puts `context` before the message of whatever `body` refuses.
template <class Body>
auto explaining(const std::string& context, const Body& body) {
  try {
    return body();
  } catch (const std::invalid_argument& refusal) {
    throw std::invalid_argument(context + ": " + refusal.what());
  }
}

void warn_of_blind_limits(const pipeline::Limits& limits, const hal::MeterInfo& meters) {
  if ((limits.power_w || limits.energy_j) && meters.prior.source == hal::EnergySource::modelled) {
    log_warning(join_text("no power meter is in use, so watts are modelled for a ", meters.board,
                          " board"));
  }
  if (limits.temperature_c && meters.thermometer.empty()) {
    log_warning("no thermometer answers, so budget.temperature_c cannot be held");
  }
}

using Notices = std::vector<pipeline::FlightEvent>;

/// A check changes nothing, so that it is the flight that tells the ground.
void clear_damaged_stores(const std::filesystem::path& storage_dir, bool only_check,
                          Notices& notices) {
  for (const std::filesystem::path& store : find_damaged_stores(storage_dir)) {
    kernels::require(!only_check, store.string(), " is damaged; a flight would set it aside");
    notices.push_back({"set_aside", "damage", 0,
                       join_text(store.filename().string(), " was damaged, and is set aside as ",
                                 set_aside(store).filename().string())});
  }
}

void check_or_fly(const Arguments& arguments, const config::Mission& mission, Notices notices,
                  const std::stop_token& stop) {
  FlightOptions options = flight_options(mission);
  const std::unique_ptr<hal::Watchdog> watchdog = hal::open_systemd_watchdog();
  pipeline::Model model = pipeline::load_model(mission.model);
  const Sensors sensors = open_sensors(mission, arguments.driver);
  hal::LineSensor& sensor = *sensors.lines;
  const auto link = explaining("link.endpoint", [&] { return open_link(mission.link); });

  const ProcessMemory memory(mission.compute.backend);
  kernels::Executor exec(mission.compute);
  const hal::Meters meters(config::meter_options(mission.power), exec.on_gpu(), exec.threads());
  options.governor = governor_settings(mission.budget, model, meters.info());
  const pipeline::MemoryItem overhead = memory.overhead(exec, sensors.buffer_bytes);
  const auto plan_with = [&](std::size_t tile_lines) {
    FlightOptions changed = options;
    changed.tile_lines = tile_lines;
    FlightPlan plan = plan_flight(exec, model, sensor.info(), changed);
    plan.memory.items.push_back(overhead);
    return plan;
  };
  const FlightPlan plan =
      explaining(join_text(sensors.name, " cannot be flown with ", mission.model.string()), [&] {
        model = calibrated(std::move(model), mission.calibration, sensor.info());
        return plan_with(options.tile_lines);
      });
  options.admit_model = [&](pipeline::Model next, std::size_t extra_bytes) {
    next = calibrated(std::move(next), mission.calibration, sensor.info());
    pipeline::MemoryPlan needs = plan_flight(exec, next, sensor.info(), options).memory;
    needs.items.push_back(overhead);
    const std::size_t needed_mib = (needs.total_bytes() + extra_bytes - 1) / kMebibyte + 1;
    kernels::require(needed_mib <= mission.budget.memory_mib, "the new model needs ", needed_mib,
                     " MiB, but budget.memory_mib is ", mission.budget.memory_mib);
    return next;
  };
  if (sensors.replay != nullptr && !options.governor.pinned_tier) {
    sensors.replay->play_as_flown(pipeline::model_id(model));
  }

  CheckReport check{exec.backend(), exec.device().name(), model,
                    plan,           meters.info(),        mission.budget.memory_mib};
  std::optional<Flight> flight;
  try {
    require_within_budget(plan, mission.budget.memory_mib, plan_with);
    clear_damaged_stores(options.storage_dir, arguments.check, notices);
    for (const pipeline::FlightEvent& notice : notices) log_warning(notice.text);
    options.notices = std::move(notices);
    flight.emplace(Hardware{exec, sensor, *link, hal::monotonic_clock(), meters, sensors.pose.get(),
                            watchdog.get()},
                   model, options);
    if (arguments.check) {
      check.forecast =
          forecast_flight(flight->measure_tiers(), plan, options.governor,
                          {sensors.line_rate_hz, sensor.info().lines, meters.read().temperature_c});
      kernels::require(check.forecast->objection.empty(), check.forecast->objection);
    }
  } catch (const std::exception& objection) {
    check.objection = objection.what();
    if (arguments.check) std::cout << (arguments.json ? to_json(check) : to_text(check));
    throw;
  }
  for (const std::string& warning : sensors.warnings) log_warning(warning);
  warn_of_blind_limits(mission.budget, meters.info());
  if (arguments.check) {
    std::cout << (arguments.json ? to_json(check) : to_text(check));
    return;
  }

  RunReport run{exec.backend(), meters.info(), flight->run(stop), plan.memory.total_bytes()};
  run.peak_bytes = memory.peak_bytes(exec, plan.memory);
  log_outcome(run);
  if (arguments.json) std::cout << to_json(run);
}

}  // namespace

void run_program(const Arguments& arguments, const std::stop_token& stop) {
  config::Mission mission = read_mission(arguments);
  if (mission.compute.backend == kernels::Backend::cpu)
    return check_or_fly(arguments, mission, {}, stop);

  GpuFaults faults(mission.storage.dir);
  Notices notices;
  if (faults.call_for_safe_mode()) {
    mission.compute.backend = kernels::Backend::cpu;
    notices.push_back({"safe_mode", "gpu", 0,
                       join_text("flying on the CPU after ", faults.count(),
                                 " faults of the GPU; the last: ", faults.last())});
  } else if (faults.count() > 0) {
    notices.push_back({"restarted", "gpu", 0, "trying the GPU again after: " + faults.last()});
  }
  try {
    check_or_fly(arguments, mission, std::move(notices), stop);
  } catch (const kernels::DeviceFault& fault) {
    if (!arguments.check) faults.add(fault.what());
    throw;
  }
  if (!arguments.check && !faults.call_for_safe_mode()) faults.forget();
}

}  // namespace swathe::firmware
