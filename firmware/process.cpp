#include "firmware/process.hpp"

#include <deque>
#include <optional>

namespace swathe::firmware {

void run_process(pipeline::TileRing& ring, pipeline::TileProcessor& processor,
                 const ProcessHooks& hooks) {
  std::deque<pipeline::Tile> started;
  for (;;) {
    while (started.size() < processor.depth()) {
      // Waiting for a second tile would hold back the first one's products.
      const std::optional<pipeline::Tile> tile = started.empty() ? ring.take() : ring.try_take();
      if (!tile) break;
      processor.start(*tile, hooks.choose_tier(*tile));
      started.push_back(*tile);
    }
    if (started.empty()) return;
    hooks.deliver(started.front(), processor.finish());
    started.pop_front();
    ring.release();
  }
}

}  // namespace swathe::firmware
