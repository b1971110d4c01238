#pragma once

#include <cstddef>
#include <vector>

#include "firmware/flight_options.hpp"
#include "kernels/core/executor.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/memory_plan.hpp"

namespace swathe::firmware {

struct FlightPlan {
  pipeline::TileFormat format;
  std::size_t ring_tiles = 0;
  pipeline::MemoryPlan memory;  ///< The stages, the ring, the queues and the outbox's cache.
  std::vector<std::vector<pipeline::StageMemory>> stages = {};  ///< Of each tier.
};

/// Throws std::invalid_argument if the model does not suit the sensor, or the
/// tiles could not be sent.
FlightPlan plan_flight(const kernels::Executor& exec, const pipeline::Model& model,
                       const hal::SensorInfo& sensor, const FlightOptions& options);

}  // namespace swathe::firmware
