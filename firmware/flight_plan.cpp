#include "firmware/flight_plan.hpp"

#include <algorithm>

#include "firmware/capture/recorder.hpp"
#include "firmware/commands/pixel_sender.hpp"
#include "firmware/processing/product_maker.hpp"
#include "pipeline/runtime/tile_processor.hpp"
#include "pipeline/runtime/tile_ring.hpp"

namespace swathe::firmware {
namespace {

/// One tile fills while the back end works on one, or the GPU on two and one waits to upload. A
/// paced sensor gets at least two more, to ride out hiccups and to defer tiles from; more for an
/// unpaced one would only add latency.
std::size_t suitable_ring_tiles(bool on_gpu, bool paced, std::size_t tile_bytes) {
  constexpr std::size_t kSlackBytes = std::size_t{32} << 20U;
  constexpr std::size_t kMostSlackTiles = 16;
  const std::size_t busy = on_gpu ? 4 : 2;
  if (!paced) return busy;
  return busy + std::clamp<std::size_t>(kSlackBytes / tile_bytes, 2, kMostSlackTiles);
}

std::size_t queue_bytes(const pipeline::TileFormat& format, const SenderOptions& sender) {
  // The codec's grid, and the few copies of a tile of pure noise on its way to the link.
  const std::size_t tile_bytes = 6 * format.pixels() * sizeof(pipeline::Label);
  // One batch is stored while the next one fills.
  return 2 * OutboxQueue::kFullBytes + sender.window_bytes() + tile_bytes +
         format.line.line_bytes();
}

}  // namespace

FlightPlan plan_flight(const kernels::Executor& exec, const pipeline::Model& model,
                       const hal::SensorInfo& sensor, const FlightOptions& options) {
  pipeline::require_same_bands(model.bands, sensor);
  check_tile_size(options.tile_lines, sensor.format.samples);
  check_flight_size(sensor.lines.value_or(0), sensor.format.samples);

  const pipeline::TileFormat format{sensor.format, options.tile_lines, sensor.no_data};
  FlightPlan plan{format, options.ring_tiles,
                  pipeline::plan_memory(exec, model, format, options.products)};
  if (plan.ring_tiles == 0) {
    plan.ring_tiles = suitable_ring_tiles(exec.on_gpu(), sensor.paced, format.bytes());
  }
  plan.memory.items.push_back(pipeline::TileRing::plan(format, plan.ring_tiles));
  plan.memory.items.push_back(ProductMaker::plan(options.products, format));
  if (!options.recording.dir.empty()) {
    plan.memory.items.push_back(Recorder::plan(options.recording, sensor.format));
    plan.memory.items.push_back(PixelSender::plan(sensor.format));
  }
  plan.memory.items.push_back({"queues", queue_bytes(format, options.downlink.sender)});
  plan.memory.items.push_back({"outbox cache", 2 * hal::Database::kCacheBytes});
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    plan.stages.push_back(pipeline::plan_stages(exec, model, format, tier, options.products));
  }
  return plan;
}

}  // namespace swathe::firmware
