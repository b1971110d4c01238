#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/arena.hpp"
#include "kernels/neighbors/knn.hpp"
#include "kernels/spectral/prepare.hpp"
#include "pipeline/tile.hpp"

namespace swathe::pipeline {

/// The size of the largest tile, and what the stages so far have made of it. A width of 0 means
/// that no stage has made that yet.
struct TileLayout {
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::size_t bands = 0;
  std::size_t classes = 0;  ///< In the legend.

  std::size_t components = 0;
  std::size_t anchors = 0;
  std::size_t neighbors = 0;
  std::size_t dimensions = 0;
  bool has_labels = false;
  bool has_regions = false;

  std::size_t pixels() const { return lines * samples; }
  /// The width of what a classifier reads.
  std::size_t features() const { return dimensions > 0 ? dimensions : components; }
};

/// One tile on its way through the stages, in the executor's memory, with a row for each pixel.
struct TileData {
  kernels::RawLines raw;
  std::span<std::uint8_t> mask;
  kernels::MatrixView<float> components;  ///< The whitened spectra.
  kernels::NeighborsView neighbors;       ///< Among the anchors.
  kernels::MatrixView<float> embedding;
  std::span<Label> labels;
  std::span<std::int32_t> regions;
  kernels::MatrixView<const float> anchors;  ///< Left by the stage that searched them.

  TileData(kernels::Carver& carver, const TileLayout& layout)
      : mask(carver.take<std::uint8_t>(layout.pixels()).flat()),
        components(carver.take<float>(layout.pixels(), layout.components)),
        neighbors{carver.take<std::int32_t>(layout.pixels(), layout.neighbors),
                  carver.take<float>(layout.pixels(), layout.neighbors)},
        embedding(carver.take<float>(layout.pixels(), layout.dimensions)),
        labels(carver.take<Label>(layout.has_labels ? layout.pixels() : 0).flat()),
        regions(carver.take<std::int32_t>(layout.has_regions ? layout.pixels() : 0).flat()) {}

  /// What a classifier reads: the embedding if there is one, or else the components.
  kernels::MatrixView<const float> features() const {
    return embedding.cols > 0 ? embedding : components;
  }
};

/// The kernels' view of a sensor's lines, wherever `bytes` and `valid_lines` lie.
kernels::RawLines raw_lines(const TileFormat& format, std::size_t lines, const std::byte* bytes,
                            const std::uint8_t* valid_lines);

}  // namespace swathe::pipeline
