#include "firmware/released/product_maker.hpp"

#include <algorithm>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "firmware/wire/cube_codec.hpp"
#include "pipeline/model/preview_codebook.hpp"
#include "pipeline/released/tile_messages.hpp"

namespace swathe::firmware {
namespace {

using pipeline::TileProducts;

/// Saving with every tile would wear the flash for little: the background changes slowly.
constexpr std::chrono::seconds kSaveInterval{5};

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

std::vector<OutboxEntry> ProductMaker::begin(const pipeline::Model& model, bool resumed) {
  // A camera's lines cannot come again, so each of its restarts is a new flight over the same land.
  if (options_.alerts && (resumed || sensor_.source.empty())) background_ = file().load();
  if (!options_.preview && !options_.regions) return {};
  const std::vector<double> wavelengths_nm = pipeline::binned_wavelengths_nm(model);
  Codebook codebook{pipeline::binned_bands(model), {wavelengths_nm.begin(), wavelengths_nm.end()}};
  if (options_.preview) codebook.spectra = encode_spectra(pipeline::preview_codebook(model));
  return {{encode_message(std::move(codebook)), Priority::map}};
}

std::vector<OutboxEntry> ProductMaker::products(const pipeline::Tile& tile,
                                                const TileProducts& made, UnixTime clock_zero,
                                                std::chrono::nanoseconds now) {
  std::vector<OutboxEntry> out;
  if (made.anomaly.size() > 0) add_alerts(tile, made, clock_zero, now, out);
  for (LayerTile& layer : layer_tiles(made, tile_lines_)) {
    out.push_back(
        {encode_message(std::move(layer)), Priority::bulk, static_cast<std::uint32_t>(made.tier)});
  }
  return out;
}

void ProductMaker::add_alerts(const pipeline::Tile& tile, const TileProducts& made,
                              UnixTime clock_zero, std::chrono::nanoseconds now,
                              std::vector<OutboxEntry>& out) {
  for (const pipeline::AnomalyGroup& group : find_alerts(made, options_)) {
    if (!limiter_.admit(group.score, now)) break;
    Alert alert = alert_of(tile, group, sensor_.geometry, clock_zero);
    out.push_back(
        {encode_message(std::move(alert)), Priority::alert, static_cast<std::uint32_t>(made.tier)});
  }
  background_.assign(made.background.flat().begin(), made.background.flat().end());
  if (saved_at_ && now - *saved_at_ < kSaveInterval) return;
  saved_at_ = now;
  out.push_back(saving_background());
}

OutboxEntry ProductMaker::saving_background() const {
  return {.on_stored = [file = file(), moments = background_] { file.save(moments); }};
}

OutboxEntry ProductMaker::close(bool ended) {
  if (ended) return {.on_stored = [file = file()] { file.remove(); }};
  return background_.empty() ? OutboxEntry{} : saving_background();
}

}  // namespace swathe::firmware
