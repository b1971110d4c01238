#include "pipeline/released/tile_messages.hpp"

#include <algorithm>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/label_codec.hpp"
#include "pipeline/products/built_in.hpp"

namespace swathe::firmware {
namespace {

using kernels::Label;
using kernels::MatrixView;
using pipeline::TileProducts;

LayerTile layer_tile(LayerTile::Layer layer, const TileProducts& made,
                     MatrixView<const Label> labels) {
  return {layer, made.first_line, labels.rows, labels.cols, encode_labels(labels)};
}

/// 0 is kept for no data, so the lowest confidence becomes 1.
LayerTile confidence_tile(const TileProducts& made) {
  kernels::Matrix<Label> labels(made.confidence.rows, made.confidence.cols);
  std::ranges::transform(made.confidence.flat(), made.classes.flat(), labels.flat().begin(),
                         [](Label percent, Label label) {
                           return label == kernels::kNoData ? label : std::max<Label>(percent, 1);
                         });
  return layer_tile(LayerTile::Layer::confidence, made, labels);
}

LayerTile region_tile(const TileProducts& made, std::size_t tile_lines) {
  LayerTile tile = layer_tile(LayerTile::Layer::regions, made, made.regions);
  Label count = 0;
  for (const Label label : made.regions.flat()) {
    if (label != kernels::kUnknown) count = std::max(count, label);
  }
  // Each tile has its own run of numbers, so that tiles can be made and sent in any order.
  tile.regions_before = made.first_line / tile_lines * made.region_spectra.rows;
  if (count > 0) tile.spectra = encode_spectra(made.region_spectra.slice(0, count));
  return tile;
}

}  // namespace

ClassTile class_tile(const pipeline::Tile& tile, const TileProducts& made) {
  ClassTile message{made.first_line, made.classes.rows, made.classes.cols,
                    encode_labels(made.classes)};
  if (made.drift) message.drift_share = static_cast<float>(*made.drift);
  for (std::uint32_t index = 0; index < tile.lines.size(); ++index) {
    if (!tile.lines[index].valid) message.lost_lines.push_back(index);
  }
  return message;
}

std::vector<LayerTile> layer_tiles(const TileProducts& made, std::size_t tile_lines) {
  std::vector<LayerTile> tiles;
  if (made.confidence.size() > 0) tiles.push_back(confidence_tile(made));
  if (made.preview.size() > 0)
    tiles.push_back(layer_tile(LayerTile::Layer::preview, made, made.preview));
  if (made.regions.size() > 0) tiles.push_back(region_tile(made, tile_lines));
  return tiles;
}

std::vector<pipeline::AnomalyGroup> find_alerts(const TileProducts& made,
                                                const pipeline::ProductOptions& options) {
  if (made.anomaly.size() == 0) return {};
  // A background's own pixels score its number of bands, on average.
  const double least_score =
      options.alert_threshold * static_cast<double>(made.background.rows - 1);
  return pipeline::find_anomalies(made.anomaly, made.classes, static_cast<float>(least_score));
}

Alert alert_of(const pipeline::Tile& tile, const pipeline::AnomalyGroup& group,
               const hal::Geometry& geometry, UnixTime clock_zero) {
  return pipeline::anomaly_alert(tile, group, geometry, clock_zero);
}

}  // namespace swathe::firmware
