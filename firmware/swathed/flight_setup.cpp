#include "firmware/swathed/flight_setup.hpp"

#include <algorithm>
#include <utility>

#include "firmware/capture/simulated_exposure.hpp"
#include "firmware/flight_budget.hpp"
#include "firmware/preflight/settings_check.hpp"
#include "firmware/swathed/link_setup.hpp"
#include "kernels/core/require.hpp"
#include "pipeline/teaching/teach.hpp"

namespace swathe::firmware {
namespace {

FlightOptions flight_options(const config::Mission& mission) {
  return {.vehicle = mission.vehicle,
          .storage_dir = mission.storage.dir,
          .tile_lines = mission.tile.lines,
          .ring_tiles = mission.tile.slots,
          .recording = mission.recording,
          .products = mission.products,
          .downlink = downlink_options(mission),
          .deferred_bytes = mission.storage.deferred_mib * kMebibyte,
          .least_halo_lines = mission.tile.halo_lines,
          .camera_is_simulated = !mission.sensor.cube.empty() ||
                                 (mission.live.is_simulated && !mission.live.stream.empty())};
}

pipeline::Model admit_model(const FlightSetup& setup, pipeline::Model next,
                            std::size_t extra_bytes) {
  const config::Mission& mission = setup.mission;
  next = calibrated(std::move(next), mission.calibration, setup.sensors.lines->info());
  const std::size_t bytes = setup.plan_for(next, mission.tile.lines).memory.total_bytes();
  const std::size_t needed_mib = (bytes + extra_bytes - 1) / kMebibyte + 1;
  kernels::require(needed_mib <= mission.budget.memory_mib, "the new model needs ", needed_mib,
                   " MiB, but budget.memory_mib is ", mission.budget.memory_mib);
  return next;
}

}  // namespace

FlightSetup::FlightSetup(const config::Mission& given, pipeline::Model loaded, Sensors opened)
    : mission(given),
      model(std::move(loaded)),
      sensors(std::move(opened)),
      memory(mission.compute.backend),
      exec(mission.compute),
      meters(config::meter_options(mission.power), exec.on_gpu(), exec.threads()),
      options(flight_options(mission)),
      overhead(memory.overhead(exec, sensors.buffer_bytes)) {
  options.governor = governor_settings(mission.budget, model, meters.info());
  options.admit_model = std::bind_front(admit_model, std::cref(*this));
  try {
    model = calibrated(std::move(model), mission.calibration, sensors.lines->info());
    for (const std::string& warning :
         calibration_warnings(model, mission.calibration, sensors.lines->info()))
      sensors.warnings.push_back(warning);
    plan = plan_for(model, options.tile_lines);
  } catch (const std::invalid_argument& refusal) {
    throw std::invalid_argument(kernels::join_text(sensors.name, " cannot be flown with ",
                                                   mission.model.string(), ": ", refusal.what()));
  }
  if (options.camera_is_simulated) {
    sensors.lines = std::make_unique<SimulatedExposure>(std::move(sensors.lines), model,
                                                        mission.camera.exposure_ms);
  }
  const std::size_t budget_bytes = mission.budget.memory_mib * kMebibyte;
  options.memory_bytes =
      budget_bytes - std::min(budget_bytes, overhead.host_bytes + overhead.device_bytes);
  if (mission.recording.dir.empty() || !pipeline::can_be_taught(model)) return;
  // A mission that has no room for it flies all the same, and refuses to be taught.
  const std::size_t bytes = pipeline::teaching_bytes(model, sensors.lines->info().format);
  if (plan.memory.total_bytes() + bytes <= budget_bytes)
    plan.memory.items.insert(plan.memory.items.end() - 1, {"teaching", bytes});
}

FlightPlan FlightSetup::plan_for(const pipeline::Model& flown, std::size_t tile_lines) const {
  FlightOptions changed = options;
  changed.tile_lines = tile_lines;
  FlightPlan planned = plan_flight(exec, flown, sensors.lines->info(), changed);
  planned.memory.items.push_back(overhead);
  return planned;
}

void FlightSetup::require_memory() const {
  // Tiles that would spoil the map are not on offer.
  require_within_budget(plan, mission.budget.memory_mib, [this](std::size_t lines) {
    return lines < least_tile_lines(model) ? plan : plan_for(model, lines);
  });
}

}  // namespace swathe::firmware
