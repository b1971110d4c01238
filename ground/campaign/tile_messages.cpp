#include "ground/campaign/tile_messages.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/label_codec.hpp"
#include "firmware/wire/message.hpp"
#include "hal/pose/line_of_sight.hpp"
#include "hal/storage/samples.hpp"
#include "pipeline/alerts.hpp"

namespace swathe::ground {
namespace {

using firmware::LayerTile;
using kernels::Label;
using pipeline::TileProducts;

firmware::ClassTile class_tile(const pipeline::Tile& tile, const TileProducts& made) {
  firmware::ClassTile message{made.first_line, made.classes.rows, made.classes.cols,
                              firmware::encode_labels(made.classes)};
  if (made.drift) message.drift_share = static_cast<float>(*made.drift);
  for (std::uint32_t index = 0; index < tile.lines.size(); ++index) {
    if (!tile.lines[index].valid) message.lost_lines.push_back(index);
  }
  return message;
}

LayerTile layer_tile(LayerTile::Layer layer, const TileProducts& made,
                     kernels::MatrixView<const Label> labels) {
  return {layer, made.first_line, labels.rows, labels.cols, firmware::encode_labels(labels)};
}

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
  tile.regions_before = made.first_line / tile_lines * made.region_spectra.rows;
  if (count > 0) tile.spectra = firmware::encode_spectra(made.region_spectra.slice(0, count));
  return tile;
}

/// `across` runs from 0 to 1 along the line.
std::optional<firmware::Alert::Place> place_of(const hal::Geometry& geometry,
                                               const std::optional<hal::Pose>& pose,
                                               double across) {
  if (!pose || pose->stale || geometry.field_of_view_deg <= 0) return {};
  const hal::LineOfSight sight(geometry, *pose);
  if (!sight.meets_ground()) return {};
  const auto [north_m, east_m] = sight.offset_m(across);
  const auto [north_per_deg, east_per_deg] = hal::metres_per_degree(pose->latitude_deg);
  const firmware::Alert::Place place{
      pose->latitude_deg + north_m / north_per_deg,
      std::remainder(pose->longitude_deg + east_m / east_per_deg, 360)};
  if (!(std::abs(place.latitude_deg) <= 90) || !std::isfinite(place.longitude_deg)) return {};
  return place;
}

firmware::Alert alert_of(const pipeline::Tile& tile, const pipeline::AnomalyGroup& group,
                         const hal::Geometry& geometry) {
  const hal::LineFormat& format = tile.format.line;
  std::vector<float> values(format.values());
  hal::decode_line(format,
                   tile.bytes.subspan(group.line * format.line_bytes(), format.line_bytes()), {},
                   values);
  const auto spectrum = std::span(values).subspan(group.sample * format.bands, format.bands);
  std::ranges::replace_if(spectrum, [](float value) { return !kernels::is_usable(value); }, 0.0F);
  const hal::LineInfo& line = tile.lines[group.line];
  return {line.sequence,
          group.sample,
          group.pixels,
          group.score,
          firmware::UnixTime(std::chrono::round<firmware::UnixTime::duration>(line.time)),
          {spectrum.begin(), spectrum.end()},
          place_of(geometry, line.pose, (double(group.sample) + 0.5) / double(format.samples))};
}

}  // namespace

std::vector<std::string> tile_messages(const pipeline::Tile& tile, const TileProducts& made,
                                       const pipeline::ProductOptions& options,
                                       const hal::Geometry& geometry) {
  std::vector<std::string> messages;
  const auto add = [&](const firmware::Message& message) {
    messages.push_back(firmware::encode_message(message));
  };
  if (made.anomaly.size() > 0) {
    const double least_score =
        options.alert_threshold * static_cast<double>(made.background.rows - 1);
    for (const pipeline::AnomalyGroup& group :
         pipeline::find_anomalies(made.anomaly, made.classes, static_cast<float>(least_score))) {
      add(alert_of(tile, group, geometry));
    }
  }
  if (made.confidence.size() > 0) add(confidence_tile(made));
  if (made.preview.size() > 0) add(layer_tile(LayerTile::Layer::preview, made, made.preview));
  if (made.regions.size() > 0) add(region_tile(made, tile.format.lines));
  add(class_tile(tile, made));
  return messages;
}

}  // namespace swathe::ground
