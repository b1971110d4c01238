#pragma once

#include <cstddef>
#include <cstdint>

#include "firmware/outbox/entry.hpp"
#include "pipeline/released/tile_products.hpp"

namespace swathe::firmware {

OutboxEntry manifest_product(const hal::SensorInfo& sensor, const pipeline::Model& model,
                             std::size_t tile_lines, UnixTime start);

/// Moves `progress` past the tile. `clock_zero` is the date at which the lines' clock read 0.
OutboxEntry tile_product(const pipeline::Tile& tile, const pipeline::TileProducts& products,
                         UnixTime clock_zero, Progress& progress);

/// `tier` is the one being flown.
OutboxEntry event_product(Event event, std::size_t tier);

/// Ends a flight of this many lines.
OutboxEntry end_product(std::uint64_t lines, Progress& progress);

}  // namespace swathe::firmware
