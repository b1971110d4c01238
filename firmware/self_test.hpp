#pragma once

#include <chrono>

#include "hal/clock/clock.hpp"
#include "pipeline/tile_processor.hpp"
#include "pipeline/tile_ring.hpp"

namespace swathe::firmware {

/// Runs a tile of noise through the stages and the label codec, in a free slot of the ring, and
/// returns how long that took. Throws std::runtime_error if the map is not a possible one.
std::chrono::nanoseconds run_self_test(pipeline::TileRing& ring, pipeline::TileProcessor& processor,
                                       const pipeline::Model& model, const hal::Clock& clock);

}  // namespace swathe::firmware
