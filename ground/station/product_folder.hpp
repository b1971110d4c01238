#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/message.hpp"
#include "ground/maps/legend.hpp"
#include "hal/formats/cube_header.hpp"

namespace swathe::ground {

/// Missing lines of floats are written out as NaN, so a gap in a described raster is limited.
inline constexpr std::uint64_t kMostGapBytes = std::uint64_t{1} << 30U;

/// A product with a value for each pixel of the flight, which grows in NAME.img.
struct Layer {
  std::string name;
  hal::SampleType type = hal::SampleType::uint16;  ///< Values of 16 bits are labels.
  std::string description = {};                    ///< For its header.
  firmware::RasterInfo info = {};  ///< Its unit and colours. Only a described raster's has a name.
  std::size_t samples = 0;         ///< 0 where it is the flight's.

  std::string file_name() const { return name + ".img"; }
  bool is_described() const { return !info.name.empty(); }
  bool has_floats() const { return type == hal::SampleType::float32; }
  /// Repeated, it makes a pixel that has no data: NaN, or 0.
  char no_data_byte() const { return has_floats() ? '\xFF' : '\0'; }
};

/// Whether this release can store the raster. A later one may add types.
inline bool has_known_type(const firmware::RasterTile& tile) {
  return tile.info.type <= firmware::RasterInfo::Type::float32;
}

inline Layer layer_of(const firmware::RasterTile& tile) {
  const bool has_labels = tile.info.type == firmware::RasterInfo::Type::labels;
  return {tile.info.name, has_labels ? hal::SampleType::uint16 : hal::SampleType::float32,
          tile.info.name, tile.info, tile.samples};
}

// The layers whose messages do not describe themselves.
inline const Layer kClasses{"classes"};
inline const Layer kConfidence{"confidence",
                               hal::SampleType::uint8,
                               "confidence in percent",
                               {.name = "", .ramp = {{0, {70, 20, 110}}, {100, {250, 230, 80}}}}};
inline const Layer kPreview{"preview", hal::SampleType::uint16, "each pixel's code"};
inline const Layer kRegions{"regions", hal::SampleType::uint32, "each pixel's region"};
inline const std::array kBuiltInLayers{kClasses, kConfidence, kPreview, kRegions};

inline hal::Georeference georeference_of(const firmware::Manifest& manifest) {
  return hal::portable({manifest.map_info, manifest.coordinate_system, manifest.projection_info,
                        manifest.place, manifest.geometry.part});
}

/// Whole lines of a layer.
struct LayerLines {
  Layer layer;
  std::uint64_t first_line = 0;
  std::size_t samples = 0;
  std::string bytes;
};

/// The files of a flight's products. Packets may come in any order, and again
/// after a crash, so nothing here depends on what came before.
class ProductFolder {
 public:
  /// A flight may have this many described rasters, and as many names of detections.
  static constexpr std::size_t kMostNames = 32;
  static constexpr std::string_view kAlertPoints = "alerts.geojson";

  explicit ProductFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& path() const { return folder_; }

  /// Writes the lines in their place. Throws std::invalid_argument, and writes nothing, for a
  /// described raster's that contradict it or break a limit.
  void add_lines(const LayerLines& lines) const;
  void set_codebook(const firmware::Codebook& codebook) const;
  bool has_codebook() const;
  void add_region_spectra(std::uint64_t regions_before,
                          kernels::MatrixView<const float> spectra) const;
  void expect_catalogue() const;
  /// Throws std::invalid_argument for a name too many.
  void expect_detections(const std::string& name) const;
  /// The window's header, pixels/REQUEST.hdr, appears once every line has come. A piece in
  /// CCSDS 123 is also kept as it came, in pixels/REQUEST/FIRST_LINE.ccsds.
  void add_pixels(const firmware::PixelPiece& piece, const firmware::DecodedCube& cube) const;
  /// Likewise for files/REQUEST.csv or files/REQUEST.model.
  void add_file(const firmware::FilePiece& piece) const;

  /// A built-in layer, whether or not any of it has come, or a described raster that has.
  std::optional<Layer> layer(std::string_view name) const;
  std::vector<std::string> raster_names() const { return names_of(kRasterSuffix); }
  std::vector<std::string> detection_names() const { return names_of(kDetectionSuffix); }

  /// Gives each layer the flight's length. Nothing may be added meanwhile.
  void extend(std::size_t lines, std::size_t samples) const;
  /// Writes headers, pictures and lists. Another thread may add to the folder meanwhile.
  void describe(std::size_t lines, std::size_t samples, const firmware::Manifest& manifest) const;

  /// Removes the built-in products that an earlier flight showed here and `shown` lacks. Files of
  /// the same names that no station wrote are left alone.
  void remove_all_but(const ProductFolder& shown) const;

 private:
  static constexpr std::string_view kRasterSuffix = ".raster";
  static constexpr std::string_view kDetectionSuffix = ".detection";

  std::vector<std::string> names_of(std::string_view suffix) const;
  void register_name(const std::string& name, std::string_view suffix,
                     std::string_view contents) const;
  void admit(const LayerLines& lines) const;
  std::filesystem::path file(std::string_view name, std::string_view extension = "") const;
  std::optional<firmware::Codebook> codebook() const;
  void write_header(std::string_view name, hal::CubeHeader header, std::string_view what) const;
  Legend legend_of(const Layer& layer, const firmware::Manifest& manifest) const;
  std::vector<Layer> layers() const;
  std::size_t stored_lines(const Layer& layer, std::size_t samples) const;
  void describe_layer(const Layer& layer, std::size_t lines, std::size_t samples,
                      const firmware::Manifest& manifest) const;
  void describe_region_spectra() const;

  std::filesystem::path folder_;
};

}  // namespace swathe::ground
