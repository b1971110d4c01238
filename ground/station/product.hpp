#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "firmware/wire/packet.hpp"

// To add a product, describe its message in product.cpp. That logs it, republishes it and hands it
// to the live page. One with pixels also needs a Layer here, and an entry in page/layers.js.
namespace swathe::ground {

/// A product with a value for each pixel of the flight, which grows in NAME.img.
struct Layer {
  std::string_view name;
  std::size_t pixel_bytes = 0;

  std::string file_name() const { return std::string(name) + ".img"; }
};

inline constexpr Layer kClasses{"classes", 2};
inline constexpr Layer kConfidence{"confidence", 1};
inline constexpr Layer kPreview{"preview", 2};
inline constexpr Layer kRegions{"regions", 4};
inline constexpr std::array kLayers{kClasses, kConfidence, kPreview, kRegions};

/// Whole lines of a layer.
struct Raster {
  Layer layer;
  std::uint64_t first_line = 0;
  std::size_t samples = 0;
  std::string bytes;
};

/// A message, decoded for those who use it.
struct Product {
  using Store = std::function<void(const std::filesystem::path& flight_folder)>;

  std::string_view name;
  std::string record;  ///< One line of JSON, with all but the pixels.
  std::optional<Raster> raster = {};
  bool changes_map = false;  ///< Its pixels, size or legend.
  Store store = {};          ///< Writes what it has besides its record and its raster.
};

/// `packet` holds a whole message. Gives nothing for one that is no product, and throws
/// std::invalid_argument for one that cannot be decoded.
std::optional<Product> decode_product(const firmware::Packet& packet);

}  // namespace swathe::ground
