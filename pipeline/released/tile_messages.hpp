#pragma once

#include <vector>

#include "firmware/wire/message.hpp"
#include "pipeline/products/anomalies.hpp"
#include "pipeline/released/tile_products.hpp"

// What the stages made of a tile, as messages.
namespace swathe::firmware {

/// Without fixes.
ClassTile class_tile(const pipeline::Tile& tile, const pipeline::TileProducts& made);

/// The confidence, the preview and the regions, where they were made.
std::vector<LayerTile> layer_tiles(const pipeline::TileProducts& made, std::size_t tile_lines);

/// Highest first. None where no scores were made.
std::vector<pipeline::AnomalyGroup> find_alerts(const pipeline::TileProducts& made,
                                                const pipeline::ProductOptions& options);

/// `clock_zero` is the date at which the lines' clock read 0.
Alert alert_of(const pipeline::Tile& tile, const pipeline::AnomalyGroup& group,
               const hal::Geometry& geometry, UnixTime clock_zero);

}  // namespace swathe::firmware
