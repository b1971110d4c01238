#include "pipeline/released/product_buffers.hpp"

#include <span>
#include <type_traits>

namespace swathe::pipeline {

std::size_t ProductBuffers::bytes(const TileLayout& layout) {
  TileLayout host;
  host.reserve<Label>(layout.pixels());
  if (layout.has_confidence) host.reserve<std::uint8_t>(layout.pixels());
  if (layout.has_band_faults) host.reserve<std::uint8_t>(layout.lines, layout.bands);
  if (layout.has_drift) {
    host.reserve<std::uint8_t>(layout.pixels());
    host.reserve<float>(kernels::divide_up(layout.lines, DriftSample::kLineStep), layout.samples);
  }
  if (layout.has_anomaly) {
    host.reserve<float>(layout.pixels());
    host.reserve<double>(layout.bins + 1, layout.bins + 1);
  }
  if (layout.has_preview) host.reserve<Label>(layout.pixels());
  if (layout.region_spectra > 0) {
    host.reserve<Label>(layout.pixels());
    host.reserve<float>(layout.region_spectra, layout.bins);
  }
  return host.output_bytes;
}

void ProductBuffers::fetch(kernels::Executor& exec, const TileData& tile,
                           const ProductOptions& options) {
  kernels::BumpAllocator host(memory_.data());
  const auto fetched = [&]<class T>(std::span<T> values, std::size_t width) {
    const auto copy = host.take<std::remove_const_t<T>>(values.size() / width, width);
    exec.copy(values, copy.data);
    return copy;
  };
  const std::size_t samples = tile.raw.samples;
  products_.classes = fetched(tile.labels, samples);
  products_.confidence =
      fetched(options.confidence ? tile.confidence : tile.confidence.first(0), samples);
  products_.band_faults = fetched(tile.conditioning.band_faults.flat(), tile.raw.bands);
  drift_ = {fetched(tile.drift.squared_distances.flat(), samples), tile.drift.far_beyond};
  if (drift_.squared_distances.rows > 0) mask_ = fetched(tile.mask, samples);
  const std::size_t bins = tile.conditioning.bins(tile.raw.bands);
  products_.anomaly = fetched(tile.anomaly, samples);
  products_.background = fetched(
      tile.background.flat().first(tile.anomaly.empty() ? 0 : tile.background.size()), bins + 1);
  products_.preview = fetched(tile.preview, samples);
  products_.regions = fetched(tile.region_labels, samples);
  products_.region_spectra = fetched(tile.region_spectra.flat(), bins);
}

TileProducts ProductBuffers::products() const {
  double with_data = 0;
  double far = 0;
  for (std::size_t row = 0; row < drift_.squared_distances.rows; ++row) {
    for (std::size_t sample = 0; sample < mask_.cols; ++sample) {
      if (mask_(row * DriftSample::kLineStep, sample) == 0) continue;
      ++with_data;
      far += drift_.squared_distances(row, sample) > drift_.far_beyond ? 1 : 0;
    }
  }
  TileProducts products = products_;
  if (with_data > 0) products.drift = far / with_data;
  return products;
}

}  // namespace swathe::pipeline
