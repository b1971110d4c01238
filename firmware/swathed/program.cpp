#include "firmware/swathed/program.hpp"

#include <iostream>
#include <optional>

#include "config/mission.hpp"
#include "firmware/flight.hpp"
#include "firmware/log.hpp"
#include "firmware/swathed/process_memory.hpp"
#include "firmware/swathed/report.hpp"
#include "firmware/wire/limits.hpp"
#include "hal/link/zeromq_link.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "kernels/core/device.hpp"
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
  require_key(!mission.sensor.cube.empty(), "sensor.replay");
  require_key(!mission.link.endpoint.empty(), "link.endpoint");
  mission.compute.on_warning = log_warning;
  return mission;
}

std::chrono::nanoseconds from_seconds(double seconds) {
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

FlightOptions flight_options(const config::Mission& mission) {
  const std::optional<double> drain_s = mission.link.drain_timeout_s;
  return {.vehicle = mission.vehicle,
          .storage_dir = mission.storage.dir,
          .tile_lines = mission.tile.lines,
          .ring_tiles = mission.tile.slots,
          .downlink = {.drain_timeout = drain_s ? from_seconds(*drain_s) : hal::kForever,
                       .resend_after = from_seconds(mission.link.resend_after_s)}};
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

}  // namespace

void run_program(const Arguments& arguments, const std::stop_token& stop) {
  const config::Mission mission = read_mission(arguments);
  const FlightOptions options = flight_options(mission);
  const pipeline::Model model = pipeline::load_model(mission.model);
  hal::ReplaySensor sensor(mission.sensor);
  const auto link = explaining("link.endpoint", [&] {
    return hal::connect_zeromq({mission.link.endpoint, kMostPacketBytes});
  });

  const ProcessMemory memory(mission.compute.backend);
  kernels::Executor exec(mission.compute);
  FlightPlan plan = explaining(
      join_text(mission.sensor.cube.string(), " cannot be flown with ", mission.model.string()),
      [&] { return plan_flight(exec, model, sensor.info(), options); });
  plan.memory.items.push_back(memory.overhead(exec, sensor.file().storage));

  CheckReport check{exec.backend(), exec.device().name(), plan, mission.budget.memory_mib};
  std::optional<Flight> flight;
  try {
    require_within_budget(plan, mission.budget.memory_mib);
    flight.emplace(Hardware{exec, sensor, *link, hal::monotonic_clock()}, model, options);
    if (arguments.check) check.self_test = flight->self_test();
  } catch (const std::exception&) {
    if (arguments.check) std::cout << (arguments.json ? to_json(check) : to_text(check));
    throw;
  }
  for (const std::string& warning : sensor.file().warnings) log_warning(warning);
  if (arguments.check) {
    std::cout << (arguments.json ? to_json(check) : to_text(check));
    return;
  }

  RunReport run{exec.backend(), model, flight->run(stop), plan.memory.total_bytes()};
  run.peak_bytes = memory.peak_bytes(exec, plan.memory);
  log_outcome(run);
  if (arguments.json) std::cout << to_json(run);
}

}  // namespace swathe::firmware
