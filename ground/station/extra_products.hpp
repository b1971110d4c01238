#pragma once

#include "firmware/wire/products.hpp"
#include "ground/cli/report.hpp"
#include "ground/station/product.hpp"

namespace swathe::ground {

/// A message on its way to becoming a Product.
struct Description {
  std::string_view name = {};
  Report fields = {};
  std::optional<Raster> raster = {};
  Product::Store store = {};
};

// Each throws std::invalid_argument for a message that cannot be decoded.
Description describe(const firmware::LayerTile& tile);
Description describe(const firmware::Codebook& codebook);
Description describe(const firmware::Alert& alert);
Description describe(const firmware::PixelPiece& piece);

}  // namespace swathe::ground
