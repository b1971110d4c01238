#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "kernels/core/arena.hpp"
#include "kernels/neighbors/knn.hpp"
#include "kernels/spectral/conditioning.hpp"
#include "pipeline/released/tile_products.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// The size of the largest tile, and what the stages so far will have made of it. A width of 0
/// means that no stage has made that yet.
struct TileLayout {
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t bands = 0;
  std::size_t classes = 0;  ///< In the legend.
  ProductOptions products = {};

  std::size_t bins = 0;                   ///< The bands, once binned.
  std::size_t prepare_scratch_bytes = 0;  ///< For a later stage that reads the raw lines again.
  std::size_t components = 0;
  std::size_t rows = 0;    ///< The most that TileData::rows can have.
  bool is_pooled = false;  ///< A row stands for several pixels.
  std::size_t anchors = 0;
  std::size_t neighbors = 0;
  std::size_t dimensions = 0;
  bool has_labels = false;
  bool has_confidence = false;
  bool has_regions = false;
  bool has_band_faults = false;
  bool has_drift = false;
  bool has_anomaly = false;
  bool has_preview = false;
  std::size_t region_spectra = 0;  ///< The most that a tile can send.
  std::size_t output_bytes = 0;
  bool was_pooled =
      false;  ///< The rows stand for pools, though the labels may be the pixels' again.

  std::size_t pixels() const { return lines * samples; }
  /// The width of what a classifier reads.
  std::size_t features() const { return dimensions > 0 ? dimensions : components; }

  /// Makes room for one call of TileData::take.
  template <class T>
  void reserve(std::size_t count, std::size_t width = 1) {
    output_bytes += kernels::round_up(count * width * sizeof(T), kernels::kAlignmentBytes);
  }
  void reserve_labels() {
    has_labels = true;
    reserve<Label>(rows);
  }
};

/// The squared distances from some lines' pixels to what training saw.
struct DriftSample {
  static constexpr std::size_t kLineStep = 8;

  kernels::MatrixView<const float> squared_distances = {};  ///< A row for each kLineStep lines.
  float far_beyond = 0;
};

/// One tile on its way through the stages, in the executor's memory.
struct TileData {
  kernels::RawLines raw;
  kernels::BumpAllocator memory;
  ProductOptions products = {};
  std::size_t most_region_spectra = 0;
  kernels::MatrixView<double> background = {};  ///< The only thing that a tile leaves to the next.

  kernels::Conditioning conditioning = {};  ///< As prepare applied it.
  std::span<const std::uint8_t> mask = {};
  kernels::MatrixView<const float> components = {};  ///< Each pixel's whitened spectrum.

  /// What is classified: the components, or a spatial mean of them. The next four go by row too.
  kernels::MatrixView<const float> rows = {};
  kernels::NeighborsView neighbors = {};
  kernels::MatrixView<const float> features = {};  ///< The embedding, or else the rows.
  std::span<Label> labels = {};
  std::span<std::uint8_t> confidence = {};
  std::span<const std::int32_t> pixel_rows = {};  ///< Each pixel's row, while they are pooled.

  kernels::MatrixView<const float> anchors = {};
  std::span<const std::int32_t> regions = {};
  DriftSample drift = {};
  std::span<const float> anomaly = {};
  std::span<const Label> preview = {};
  std::span<const Label> region_labels = {};
  kernels::MatrixView<const float> region_spectra = {};
  std::size_t reserved_bytes = SIZE_MAX;  ///< Of `memory`.

  std::size_t pixels() const { return raw.lines * raw.samples; }
  kernels::ImageView image(kernels::MatrixView<const float> values) const {
    return {values, raw.lines, raw.samples, mask};
  }

  /// Memory for a stage's output, which its `declare` has reserved.
  template <class T>
  kernels::MatrixView<T> take(std::size_t count, std::size_t width = 1) {
    const kernels::MatrixView<T> taken = memory.take<T>(count, width);
    if (memory.used_bytes() > reserved_bytes)
      throw std::logic_error("a stage took more than it reserved");
    return taken;
  }
  std::span<Label> take_labels() { return labels = take<Label>(rows.rows).flat(); }
};

}  // namespace swathe::pipeline
