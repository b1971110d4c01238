#include "ground/station/extra_products.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/label_codec.hpp"
#include "firmware/wire/limits.hpp"
#include "ground/maps/codebook.hpp"
#include "ground/station/product_folder.hpp"
#include "kernels/core/require.hpp"

namespace swathe::ground {
namespace {

namespace fs = std::filesystem;
using firmware::LayerTile;
using kernels::Label;
using kernels::Matrix;
using kernels::require;

/// The tile's labels as a layer's values.
template <class Value, class Convert>
Description describe_layer(const Layer& layer, const LayerTile& tile, const Convert& convert) {
  const Matrix<Label> labels = firmware::decode_labels(tile.labels, tile.lines, tile.samples);
  std::vector<Value> values(labels.flat().size());
  std::ranges::transform(labels.flat(), values.begin(),
                         [&](Label label) { return static_cast<Value>(convert(label)); });
  return {layer.name,
          Report()
              .add("first_line", tile.first_line)
              .add("lines", tile.lines)
              .add("samples", tile.samples),
          Raster{layer,
                 tile.first_line,
                 tile.samples,
                 {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)}}};
}

Description describe_regions(const LayerTile& tile) {
  constexpr std::uint64_t kMostValues = std::uint64_t{1} << 40U;
  Matrix<float> spectra;
  if (!tile.spectra.empty()) spectra = firmware::decode_spectra(tile.spectra);
  require(tile.regions_before <= std::numeric_limits<std::uint32_t>::max() - spectra.rows() &&
              tile.regions_before * spectra.cols() <= kMostValues,
          "the flight has more regions than can be numbered");
  Description description = describe_layer<std::uint32_t>(kRegions, tile, [&](Label label) {
    return label == kernels::kNoData || label > spectra.rows() ? 0 : tile.regions_before + label;
  });
  description.fields.add("first_region", tile.regions_before + 1).add("regions", spectra.rows());
  description.store = [before = tile.regions_before, spectra](const fs::path& folder) {
    ProductFolder(folder).add_region_spectra(before, spectra);
  };
  return description;
}

}  // namespace

Description describe(const LayerTile& tile) {
  switch (tile.layer) {
    case LayerTile::Layer::confidence:
      return describe_layer<std::uint8_t>(
          kConfidence, tile, [](Label percent) { return std::min<Label>(percent, 100); });
    case LayerTile::Layer::preview:
      return describe_layer<Label>(kPreview, tile, std::identity());
    case LayerTile::Layer::regions:
      return describe_regions(tile);
  }
  return {};
}

Description describe(const firmware::Codebook& codebook) {
  std::vector<std::vector<std::uint8_t>> colors;
  if (!codebook.spectra.empty()) {
    const Matrix<float> spectra = firmware::decode_spectra(codebook.spectra);
    require(spectra.cols() == codebook.bands && spectra.rows() < kernels::kUnknown,
            "the codebook's spectra do not suit it");
    const hal::CubeHeader cube{
        .format = {1, codebook.bands},
        .wavelengths_nm = {codebook.wavelengths_nm.begin(), codebook.wavelengths_nm.end()}};
    for (const hal::ClassEntry& code : codebook_legend(spectra, cube))
      colors.emplace_back(code.rgb->begin(), code.rgb->end());
  }
  return {"codebook",
          Report().add("bands", codebook.bands).add("colors", colors),
          {},
          [codebook](const fs::path& folder) { ProductFolder(folder).set_codebook(codebook); }};
}

Description describe(const firmware::Alert& alert) {
  Report fields;
  fields.add("unix_s", std::chrono::duration<double>(alert.time.time_since_epoch()).count())
      .add("line", alert.line)
      .add("sample", alert.sample)
      .add("pixels", alert.pixels)
      .add("score", double{alert.score});
  if (alert.place)
    fields.add("latitude_deg", alert.place->latitude_deg)
        .add("longitude_deg", alert.place->longitude_deg);
  fields.add("spectrum", std::vector<double>(alert.spectrum.begin(), alert.spectrum.end()));
  return {
      "alert", fields, {}, [](const fs::path& folder) { ProductFolder(folder).expect_alerts(); }};
}

Description describe(const firmware::PixelPiece& piece) {
  const auto cube = std::make_shared<firmware::DecodedCube>(firmware::decode_cube(piece.cube));
  require(cube->lines <= piece.all_lines - piece.first_line, "the piece runs beyond its window");
  require(piece.all_lines <= firmware::kMostRequestBytes / cube->format.line_bytes(),
          "the window is larger than ", firmware::kMostRequestBytes, " bytes");
  return {
      "pixels",
      Report()
          .add("request", std::to_string(piece.request))
          .add("first_line", piece.first_line)
          .add("lines", cube->lines)
          .add("all_lines", piece.all_lines)
          .add("coded_bytes", piece.cube.size())
          .add("missing_lines", piece.missing_lines),
      {},
      [piece, cube](const fs::path& folder) { ProductFolder(folder).add_pixels(piece, *cube); }};
}

}  // namespace swathe::ground
