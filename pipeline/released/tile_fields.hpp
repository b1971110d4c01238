#pragma once

#include <cstddef>
#include <span>

#include "pipeline/released/tile_data.hpp"
#include "pipeline/runtime/request.hpp"
#include "pipeline/runtime/stage_type.hpp"

// Translates between the fields of TileLayout and TileData, and channels.
namespace swathe::pipeline::released {

/// Calls `visit(name, is_present, shape, field)` for each field of `data` that is a channel.
template <class Visit>
void visit_fields(const TileLayout& layout, TileData& data, const Visit& visit) {
  const Shape pixels = Shape::pixels();
  const bool has_pools = layout.is_pooled || layout.was_pooled;
  const Shape rows = has_pools ? Shape::pools(layout.rows, 1) : pixels;
  const Shape labelled = layout.is_pooled ? rows : pixels;
  const bool is_prepared = layout.components > 0;
  const bool has_graph = layout.anchors > 0;
  const std::size_t drift_rows = kernels::divide_up(layout.lines, DriftSample::kLineStep);
  visit(channels::kMask, is_prepared, pixels, data.mask);
  visit(channels::kBandFaults, layout.has_band_faults, Shape::lines(layout.bands),
        data.conditioning.band_faults);
  visit(channels::kComponents, is_prepared, Shape::pixels(layout.components), data.components);
  visit(channels::kUnembedded, has_graph || layout.dimensions > 0,
        rows.with_cols(layout.components), data.rows);
  visit(channels::kFeatures, is_prepared, rows.with_cols(layout.features()), data.features);
  visit(channels::kNeighbors, has_graph, rows.with_cols(layout.neighbors), data.neighbors.indices);
  visit(channels::kDistances, has_graph, rows.with_cols(layout.neighbors),
        data.neighbors.squared_distances);
  visit(channels::kLabels, layout.has_labels, labelled, data.labels);
  visit(channels::kConfidence, layout.has_confidence, labelled, data.confidence);
  visit(channels::kPixelPools, layout.is_pooled, pixels, data.pixel_rows);
  visit(channels::kSegments, layout.has_regions, pixels, data.regions);
  visit(channels::kDrift, layout.has_drift, Shape::fixed(drift_rows, layout.samples),
        data.drift.squared_distances);
  visit(channels::kAnomaly, layout.has_anomaly, pixels, data.anomaly);
  visit(channels::kPreview, layout.has_preview, pixels, data.preview);
  visit(channels::kRegions, layout.region_spectra > 0, pixels, data.region_labels);
  visit(channels::kRegionSpectra, layout.region_spectra > 0,
        Shape::fixed(layout.region_spectra, layout.bins), data.region_spectra);
}

template <class T>
std::span<T> values_of(std::span<T> field) {
  return field;
}
template <class T>
std::span<T> values_of(kernels::MatrixView<T> field) {
  return field.flat();
}

template <class Field>
using ValueOf = typename decltype(values_of(std::declval<Field>()))::value_type;

/// What the channels amount to, with no output reserved.
TileLayout layout_of(const kernels::Executor& exec, std::span<const Channel> channels,
                     TileSize size, const ProductOptions& products);

/// The layout of just this tile.
TileLayout layout_of(const TileData& data);

/// Sets the fields of `data` to the channels, which amount to `layout`.
void read_fields(TileView tile, std::span<const Channel> channels, const TileLayout& layout,
                 TileData& data);

/// Declares a channel for each field that `layout` has, and a constant for each that it implies.
void declare_fields(Planner& plan, const TileLayout& layout);

/// Points the channels that `declare_fields` made at the fields of `data`.
void write_fields(TileState& tile, std::span<Channel> channels, const TileLayout& layout,
                  TileData& data);

/// Asks for what the fields of `products` stand for.
Request request_of(const ProductOptions& products);

}  // namespace swathe::pipeline::released
