#include "firmware/wire/tile_messages.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/label_codec.hpp"
#include "hal/formats/samples.hpp"
#include "hal/pose/line_of_sight.hpp"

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

std::vector<float> raw_spectrum(const pipeline::Tile& tile, std::size_t line, std::size_t sample) {
  const hal::LineFormat& format = tile.format.line;
  std::vector<float> values(format.values());
  hal::decode_line(format, tile.bytes.subspan(line * format.line_bytes(), format.line_bytes()), {},
                   values);
  const auto spectrum = std::span(values).subspan(sample * format.bands, format.bands);
  // A band that was repaired may hold anything.
  std::ranges::replace_if(spectrum, [](float value) { return !kernels::is_usable(value); }, 0.0F);
  return {spectrum.begin(), spectrum.end()};
}

std::optional<Alert::Place> place_of(const hal::Geometry& geometry, const hal::LineInfo& line,
                                     double share) {
  if (!line.pose || line.pose->stale || geometry.field_of_view_deg <= 0) return {};
  const hal::LineOfSight sight(geometry, *line.pose);
  if (!sight.meets_ground()) return {};
  const auto [north_m, east_m] = sight.offset_m(share);
  const auto [north_per_deg, east_per_deg] = hal::metres_per_degree(line.pose->latitude_deg);
  const Alert::Place place{line.pose->latitude_deg + north_m / north_per_deg,
                           std::remainder(line.pose->longitude_deg + east_m / east_per_deg, 360)};
  if (!(std::abs(place.latitude_deg) <= 90) || !std::isfinite(place.longitude_deg)) return {};
  return place;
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
  const hal::LineInfo& line = tile.lines[group.line];
  const double share = (double(group.sample) + 0.5) / double(tile.format.line.samples);
  return {line.sequence,
          group.sample,
          group.pixels,
          group.score,
          clock_zero + std::chrono::round<UnixTime::duration>(line.time),
          raw_spectrum(tile, group.line, group.sample),
          place_of(geometry, line, share)};
}

}  // namespace swathe::firmware
