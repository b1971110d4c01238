#include "kernels/spectral/prepare.hpp"

#include <algorithm>

#include "kernels/core/require.hpp"
#include "kernels/spectral/prepare_backends.hpp"

namespace swathe::kernels {
namespace {

/// The square of this still fits a pixel's count of faults.
constexpr std::size_t kMostBands = 65535;

void require_shapes(const RawLines& raw, std::size_t rows, std::size_t mask_size) {
  require(raw.bands >= 1 && raw.bands <= kMostBands, "lines have ", raw.bands,
          " bands; the limits are 1 and ", kMostBands);
  require(rows == raw.lines * raw.samples && mask_size == rows,
          "the outputs need a row for each pixel");
}

}  // namespace

std::size_t prepare_scratch_bytes(const Executor& exec, std::size_t bands) {
  return dispatch(exec, [&](auto on) { return prepare_scratch_bytes(on, exec, bands); });
}

void prepare(Executor& exec, const RawLines& raw, ProjectionView projection,
             MatrixView<float> components, std::span<std::uint8_t> mask) {
  require_shapes(raw, components.rows, mask.size());
  require(projection.mean.size() == raw.bands && projection.weights.rows == raw.bands,
          "the projection was made for ", projection.weights.rows, " bands, not ", raw.bands);
  require(components.cols >= 1 && components.cols == projection.weights.cols,
          "the output needs a column for each component");
  dispatch(exec, [&](auto on) { prepare(on, exec, raw, projection, {components, mask.data()}); });
}

void unpack(const RawLines& raw, MatrixView<float> spectra, std::span<std::uint8_t> mask) {
  require_shapes(raw, spectra.rows, mask.size());
  require(spectra.cols == raw.bands, "the output needs a column for each band");
  with_reader(raw, [&](const auto& reader) {
    for (std::size_t pixel = 0; pixel < spectra.rows; ++pixel) {
      const std::size_t line = pixel / raw.samples;
      const auto* stored = reader.pixel(line, pixel % raw.samples);
      std::uint32_t faults = 0;
      for (std::size_t band = 0; band < raw.bands; ++band) {
        spectra(pixel, band) = static_cast<float>(stored[band * reader.band_step]);
        faults += reader.faults(spectra(pixel, band));
      }
      mask[pixel] = reader.has_data(line, faults) ? 1 : 0;
      if (mask[pixel] == 0) std::fill_n(spectra.row(pixel), raw.bands, 0.0F);
    }
  });
}

}  // namespace swathe::kernels
