#pragma once

#include <string>
#include <vector>

#include "pipeline/products.hpp"

namespace swathe::ground {

/// A tile's products, encoded as a flight would send them, but with every alert. The lines' times
/// are dates.
std::vector<std::string> tile_messages(const pipeline::Tile& tile,
                                       const pipeline::TileProducts& made,
                                       const pipeline::ProductOptions& options,
                                       const hal::Geometry& geometry);

}  // namespace swathe::ground
