#pragma once

#include <cstddef>
#include <functional>

#include "pipeline/tile_processor.hpp"
#include "pipeline/tile_ring.hpp"

namespace swathe::firmware {

struct ProcessHooks {
  /// Asked as each tile starts.
  std::function<std::size_t(const pipeline::Tile&)> choose_tier;
  /// Given each tile as it finishes, in order.
  std::function<void(const pipeline::Tile&, const pipeline::TileProducts&)> deliver;
};

/// The processing thread: runs the ring's tiles until it is closed and empty, or cancelled. A tile
/// that was started is always finished.
void run_process(pipeline::TileRing& ring, pipeline::TileProcessor& processor,
                 const ProcessHooks& hooks);

}  // namespace swathe::firmware
