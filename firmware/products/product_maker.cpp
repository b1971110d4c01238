#include "firmware/products/product_maker.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "firmware/log.hpp"
#include "firmware/wire/cube_codec.hpp"
#include "firmware/wire/label_codec.hpp"
#include "hal/pose/line_of_sight.hpp"
#include "hal/storage/samples.hpp"
#include "pipeline/preview.hpp"

namespace swathe::firmware {
namespace {

using kernels::Label;
using kernels::MatrixView;
using pipeline::TileProducts;
using Layer = LayerTile::Layer;

/// Saving with every tile would wear the flash for little: the background changes slowly.
constexpr std::chrono::seconds kSaveInterval{5};

LayerTile layer_tile(Layer layer, const TileProducts& made, MatrixView<const Label> labels) {
  return {layer, made.first_line, labels.rows, labels.cols, encode_labels(labels)};
}

/// 0 is kept for no data, so the lowest confidence becomes 1.
LayerTile confidence_tile(const TileProducts& made) {
  kernels::Matrix<Label> labels(made.confidence.rows, made.confidence.cols);
  std::ranges::transform(made.confidence.flat(), made.classes.flat(), labels.flat().begin(),
                         [](Label percent, Label label) {
                           return label == kernels::kNoData ? label : std::max<Label>(percent, 1);
                         });
  return layer_tile(Layer::confidence, made, labels);
}

LayerTile region_tile(const TileProducts& made, std::size_t tile_lines) {
  LayerTile tile = layer_tile(Layer::regions, made, made.regions);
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

std::optional<Alert::Place> place_of(const hal::SensorInfo& sensor, const hal::LineInfo& line,
                                     std::size_t sample) {
  if (!line.pose || line.pose->stale || sensor.geometry.field_of_view_deg <= 0) return {};
  const hal::LineOfSight sight(sensor.geometry, *line.pose);
  if (!sight.meets_ground()) return {};
  const auto [north_m, east_m] =
      sight.offset_m((double(sample) + 0.5) / double(sensor.format.samples));
  const auto [north_per_deg, east_per_deg] = hal::metres_per_degree(line.pose->latitude_deg);
  const Alert::Place place{line.pose->latitude_deg + north_m / north_per_deg,
                           std::remainder(line.pose->longitude_deg + east_m / east_per_deg, 360)};
  if (!(std::abs(place.latitude_deg) <= 90) || !std::isfinite(place.longitude_deg)) return {};
  return place;
}

}  // namespace

pipeline::MemoryItem ProductMaker::plan(const pipeline::ProductOptions& options,
                                        const pipeline::TileFormat& format) {
  const std::size_t bands = format.line.bands;
  // A decoded line, then each product's share of the codecs and of the copies in the queue.
  std::size_t bytes = format.line.values() * sizeof(float);
  if (options.alerts) bytes += 5 * format.pixels() + 3 * (bands + 1) * (bands + 1) * sizeof(double);
  if (options.confidence || options.preview || options.regions) bytes += 12 * format.pixels();
  std::size_t spectra = options.preview ? pipeline::kPreviewCodes : 0;
  if (options.regions) spectra = std::max(spectra, 2 * format.pixels() / options.region_pixels);
  if (spectra > 0) bytes += encode_cube_bytes(spectra * bands);
  return {"product coding", bytes};
}

ProductMaker::ProductMaker(const pipeline::ProductOptions& options, const pipeline::Model& model,
                           const hal::SensorInfo& sensor, std::size_t tile_lines,
                           std::filesystem::path storage_dir)
    : options_(options),
      model_id_(pipeline::model_id(model)),
      storage_dir_(std::move(storage_dir)),
      sensor_(sensor),
      tile_lines_(tile_lines),
      watch_(options.drift_alarm),
      limiter_(options.alerts_per_minute) {}

BackgroundFile ProductMaker::file() const {
  return {storage_dir_, options_.alerts ? kernels::join_text(model_id_, " ", sensor_.source) : ""};
}

void ProductMaker::adopt(pipeline::TileProcessor& processor, std::uint32_t model_id) {
  if (std::exchange(model_id_, model_id) != model_id) background_.clear();
  if (processor.set_background(background_)) log_info("alerts continue from the saved background");
}

std::vector<Product> ProductMaker::begin(const pipeline::Model& model, bool resumed) {
  // A camera's lines cannot come again, so each of its restarts is a new flight over the same land.
  if (options_.alerts && (resumed || sensor_.source.empty())) background_ = file().load();
  if (!options_.preview && !options_.regions) return {};
  const std::vector<double> wavelengths_nm = pipeline::binned_wavelengths_nm(model);
  Codebook codebook{pipeline::binned_bands(model), {wavelengths_nm.begin(), wavelengths_nm.end()}};
  if (options_.preview) codebook.spectra = encode_spectra(pipeline::preview_codebook(model));
  return {{encode_message(std::move(codebook)), Priority::map}};
}

std::vector<Product> ProductMaker::products(const pipeline::Tile& tile, const TileProducts& made,
                                            UnixTime clock_zero, std::chrono::nanoseconds now) {
  std::vector<Product> out;
  if (made.anomaly.size() > 0) add_alerts(tile, made, clock_zero, now, out);
  const auto add = [&](LayerTile layer) {
    out.push_back(
        {encode_message(std::move(layer)), Priority::bulk, static_cast<std::uint32_t>(made.tier)});
  };
  if (made.confidence.size() > 0) add(confidence_tile(made));
  if (made.preview.size() > 0) add(layer_tile(Layer::preview, made, made.preview));
  if (made.regions.size() > 0) add(region_tile(made, tile_lines_));
  return out;
}

void ProductMaker::add_alerts(const pipeline::Tile& tile, const TileProducts& made,
                              UnixTime clock_zero, std::chrono::nanoseconds now,
                              std::vector<Product>& out) {
  // A background's own pixels score its number of bands, on average.
  const double least_score =
      options_.alert_threshold * static_cast<double>(made.background.rows - 1);
  for (const pipeline::AnomalyGroup& group :
       pipeline::find_anomalies(made.anomaly, made.classes, static_cast<float>(least_score))) {
    if (!limiter_.admit(group.score, now)) break;
    const hal::LineInfo& line = tile.lines[group.line];
    Alert alert{made.first_line + group.line,
                group.sample,
                group.pixels,
                group.score,
                clock_zero + std::chrono::floor<UnixTime::duration>(line.time),
                raw_spectrum(tile, group.line, group.sample),
                place_of(sensor_, line, group.sample)};
    out.push_back(
        {encode_message(std::move(alert)), Priority::alert, static_cast<std::uint32_t>(made.tier)});
  }
  background_.assign(made.background.flat().begin(), made.background.flat().end());
  if (saved_at_ && now - *saved_at_ < kSaveInterval) return;
  saved_at_ = now;
  out.push_back(saving_background());
}

Product ProductMaker::saving_background() const {
  return {.on_stored = [file = file(), moments = background_] { file.save(moments); }};
}

Product ProductMaker::close(bool ended) {
  if (ended) return {.on_stored = [file = file()] { file.remove(); }};
  return background_.empty() ? Product{} : saving_background();
}

}  // namespace swathe::firmware
