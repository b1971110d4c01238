#include "firmware/released/flight_bench.hpp"

#include <algorithm>
#include <utility>

#include "firmware/released/product.hpp"

namespace swathe::firmware {

FlightBench::FlightBench(const Parts& parts, std::uint64_t flight, const Progress& progress,
                         bool paced)
    : parts_(parts),
      account_(progress),
      backlog_({parts.ring, parts.store, parts.products, parts.controls, parts.clock, parts.report,
                account_},
               flight, paced) {}

hal::MeterReadings FlightBench::read_meters() {
  const hal::MeterReadings readings = parts_.meters.read();
  parts_.report.hottest_c = std::max(parts_.report.hottest_c, readings.temperature_c);
  return readings;
}

std::optional<double> FlightBench::take_live() {
  return take(backlog_.take_live());
}

std::optional<double> FlightBench::take_deferred() {
  return take(backlog_.take_deferred());
}

std::optional<double> FlightBench::take(const std::optional<pipeline::Tile>& tile) {
  if (!tile) return {};
  taken_ = *tile;
  return static_cast<double>(tile->valid_lines()) / static_cast<double>(tile->format.lines);
}

void FlightBench::start(std::size_t tier) {
  parts_.processor.start(taken_, recorded_tier(taken_, parts_.processor.tiers()).value_or(tier));
}

void FlightBench::finish() {
  const pipeline::Tile& tile = backlog_.oldest_in_work();
  const pipeline::TileProducts made = parts_.processor.finish();
  ++parts_.report.tiles_by_tier[made.tier];
  if (parts_.recorder != nullptr) parts_.recorder->note(tile, model_id_, made.tier);
  for (const pipeline::FlightEvent& event : parts_.maker.events(tile, made)) announce(event);
  std::vector<OutboxEntry> entries =
      parts_.maker.products(tile, made, backlog_.clock_zero(), parts_.clock.now());
  Progress counted_by_the_backlog;
  entries.push_back(tile_product(tile, made, backlog_.clock_zero(), counted_by_the_backlog));
  backlog_.finish(std::move(entries));
}

void FlightBench::adopt(std::uint32_t model_id) {
  model_id_ = model_id;
  parts_.maker.adopt(parts_.processor, model_id);
}

void FlightBench::close(std::optional<std::uint64_t> lines) {
  parts_.products.push(parts_.maker.close(lines.has_value()));
  backlog_.close(lines);
}

}  // namespace swathe::firmware
