#include "firmware/outbox/entry.hpp"

#include <algorithm>

#include "firmware/wire/fixes.hpp"
#include "firmware/wire/tile_messages.hpp"

namespace swathe::firmware {
namespace {

std::vector<ClassTile::Fix> fixes_of(std::span<const hal::LineInfo> lines, UnixTime clock_zero) {
  std::vector<ClassTile::Fix> fixes;
  for (std::uint32_t index = 0; index < lines.size(); ++index) {
    const hal::LineInfo& line = lines[index];
    if (!line.valid) continue;
    fixes.push_back(
        {index, clock_zero + std::chrono::floor<UnixTime::duration>(line.time), line.pose});
  }
  return thin_fixes(fixes);
}

}  // namespace

UnixTime date_now() {
  return std::chrono::floor<UnixTime::duration>(std::chrono::system_clock::now());
}

OutboxEntry manifest_product(const hal::SensorInfo& sensor, const pipeline::Model& model,
                             std::size_t tile_lines, UnixTime start) {
  Manifest manifest{.samples = sensor.format.samples,
                    .bands = sensor.format.bands,
                    .tile_lines = tile_lines,
                    .expected_lines = sensor.lines.value_or(0),
                    .start = start,
                    .map_info = sensor.map_info,
                    .coordinate_system = sensor.coordinate_system,
                    .projection_info = sensor.projection_info,
                    .geometry = sensor.geometry};
  for (const auto& [name, rgb] : model.legend) manifest.legend.push_back({name, rgb});
  for (const pipeline::Tier& tier : model.tiers) manifest.tiers.push_back(tier.name);
  return {.payload = encode_message(std::move(manifest)),
          .role = OutboxEntry::Role::manifest,
          .model_id = pipeline::model_id(model)};
}

OutboxEntry tile_product(const pipeline::Tile& tile, const pipeline::TileProducts& products,
                         UnixTime clock_zero, Progress& progress) {
  ClassTile message = class_tile(tile, products);
  message.fixes = fixes_of(tile.lines, clock_zero);
  progress.skip_to(message.first_line);
  progress.lines += message.lines;
  progress.lines_lost += message.lost_lines.size();
  return {.payload = encode_message(std::move(message)),
          .priority = Priority::map,
          .tier = static_cast<std::uint32_t>(products.tier),
          .progress = progress,
          .captured = std::ranges::max(tile.lines, {}, &hal::LineInfo::time).time};
}

OutboxEntry event_product(Event event, std::size_t tier) {
  return {.payload = encode_message(std::move(event)), .tier = static_cast<std::uint32_t>(tier)};
}

OutboxEntry end_product(std::uint64_t lines, Progress& progress) {
  progress.skip_to(lines);
  progress.ended = true;
  return {.payload = encode_message(FlightEnd{progress.lines, progress.lines_lost}),
          .priority = Priority::map,
          .progress = progress,
          .role = OutboxEntry::Role::essential};
}

}  // namespace swathe::firmware
