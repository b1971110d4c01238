#include "firmware/released/product.hpp"

#include <utility>

#include "pipeline/products/built_in.hpp"
#include "pipeline/released/tile_messages.hpp"

namespace swathe::firmware {

OutboxEntry manifest_product(const hal::SensorInfo& sensor, const pipeline::Model& model,
                             std::size_t tile_lines, UnixTime start) {
  return manifest_entry(sensor, model, tile_lines, start);
}

OutboxEntry tile_product(const pipeline::Tile& tile, const pipeline::TileProducts& products,
                         UnixTime clock_zero, Progress& progress) {
  ClassTile map = class_tile(tile, products);
  map.fixes = pipeline::fixes_of(tile, clock_zero);
  progress.lines_lost += map.first_line - progress.lines + map.lost_lines.size();
  progress.lines = map.first_line + map.lines;
  OutboxEntry entry = map_entry(tile, std::move(map), products.tier);
  entry.progress = progress;
  return entry;
}

OutboxEntry event_product(Event event, std::size_t tier) {
  return event_entry(std::move(event), tier);
}

OutboxEntry end_product(std::uint64_t lines, Progress& progress) {
  progress.lines_lost += lines - progress.lines;
  progress.lines = lines;
  progress.ended = true;
  return end_entry(progress);
}

}  // namespace swathe::firmware
