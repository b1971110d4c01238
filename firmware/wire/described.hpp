#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "firmware/wire/products.hpp"
#include "kernels/core/matrix.hpp"

// The two messages that describe themselves, so that a station can show a product that it has never
// heard of. wire.proto describes their fields.
namespace swathe::firmware {

/// What is the same in every tile of a raster.
struct RasterInfo {
  enum class Type : std::uint32_t { labels, float32 };
  using Rgb = std::array<std::uint8_t, 3>;

  struct Class {
    std::string name;
    Rgb rgb{};

    bool operator==(const Class&) const = default;
  };

  struct RampStop {
    double value = 0;
    Rgb rgb{};

    bool operator==(const RampStop&) const = default;
  };

  std::string name;
  Type type = Type::float32;
  double scale = 0;
  std::string unit = {};
  std::vector<Class> legend = {};
  std::vector<RampStop> ramp = {};

  bool operator==(const RasterInfo&) const = default;
};

struct RasterTile {
  static constexpr std::size_t kMostBin = 64;

  RasterInfo info;
  std::uint64_t first_line = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::string values = {};  ///< From encode_labels or encode_floats.
  /// Floats only. Each value stands for a square of so many pixels a side, cut at the tile's edges.
  std::size_t bin = 1;
};

struct Detection {
  struct Property {
    std::string name;
    std::variant<double, std::string> value;
  };

  std::string name;
  std::uint64_t line = 0;
  std::size_t sample = 0;
  float score = 0;
  UnixTime time{};
  std::optional<Alert::Place> place = {};
  std::vector<Property> properties = {};
  std::vector<float> spectrum = {};  ///< As the sensor gave it.
  float relative_exposure = 1;
};

/// Throws std::invalid_argument unless a product may have this name, which becomes that of its
/// files: up to 32 of a-z, 0-9, '-' and '_', beginning with a letter, and not one of Swathe's own.
void check_product_name(std::string_view name);
/// Likewise for the name, the scale, and the legend or the ramp.
void check_raster_info(const RasterInfo& info);

/// Rounds each value to a multiple of `scale`, unless that is 0. NaN stays NaN.
std::string encode_floats(kernels::MatrixView<const float> values, double scale);
/// Throws std::invalid_argument if the bytes do not fit a raster of this size.
kernels::Matrix<float> decode_floats(std::string_view bytes, std::size_t lines,
                                     std::size_t samples);
/// A value for each of the tile's pixels, whatever its binning.
kernels::Matrix<float> decode_floats(const RasterTile& tile);

}  // namespace swathe::firmware
