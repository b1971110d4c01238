#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/products.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// The files of a flight's products besides the class map. Packets may come in any order, and again
/// after a crash, so nothing here depends on what came before.
class ProductFolder {
 public:
  static constexpr std::string_view kAlerts = "alerts.jsonl";
  /// Each has a .hdr, an .img and perhaps a .png.
  static constexpr std::array<std::string_view, 5> kRasters{
      "confidence", "preview", "preview_codebook", "regions", "regions_codebook"};

  explicit ProductFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void set_codebook(const firmware::Codebook& codebook) const;
  void add_region_spectra(std::uint64_t regions_before,
                          kernels::MatrixView<const float> spectra) const;
  void expect_alerts() const;
  /// The window's header, pixels/REQUEST.hdr, appears once every line has come.
  void add_pixels(const firmware::PixelPiece& piece, const firmware::DecodedCube& cube) const;

  /// Writes headers, pictures and the list of alerts. `map` is the class map's header.
  void publish(const hal::CubeHeader& map) const;

  /// Removes the products that an earlier flight showed here and `shown` lacks. Files of the same
  /// names that no station wrote are left alone.
  void remove_all_but(const ProductFolder& shown) const;

 private:
  std::filesystem::path file(std::string_view name, std::string_view extension = "") const;
  std::optional<firmware::Codebook> codebook() const;
  void write_header(std::string_view name, hal::CubeHeader header, std::string_view what) const;
  void publish_preview(const hal::CubeHeader& map) const;
  void publish_regions(const hal::CubeHeader& map) const;
  void publish_alerts() const;

  std::filesystem::path folder_;
};

}  // namespace swathe::ground
