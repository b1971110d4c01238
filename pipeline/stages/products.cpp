// The stages that look at a tile's full spectra. Each makes a product, and none changes the map.

#include <algorithm>
#include <cmath>

#include "kernels/classify/labels.hpp"
#include "kernels/segment/region_spectra.hpp"
#include "kernels/segment/rhseg.hpp"
#include "kernels/spectral/anomaly.hpp"
#include "kernels/spectral/background.hpp"
#include "pipeline/stages/built_in.hpp"
#include "pipeline/stages/spectra.hpp"
#include "pipeline/training/preview.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Borrowed;
using kernels::divide_up;
using kernels::Executor;
using kernels::MatrixView;
using kernels::require;

void require_prepared(const TileLayout& layout) {
  require(layout.components > 0, "it must come after prepare");
}

/// Calls `use(first_line, lines)` for all of the tile, a few lines at a time.
template <class Use>
void visit_spectra(Executor& exec, const TileData& tile, const kernels::Conditioning& conditioning,
                   const SpectraBuffer& buffer, const Use& use) {
  const std::size_t most = SpectraBuffer::lines_of(tile.raw.samples);
  for (std::size_t line = 0; line < tile.raw.lines; line += most)
    use(line,
        buffer.read(exec, tile.raw, conditioning, line, std::min(most, tile.raw.lines - line)));
}

/// RX against the running background, which some of the tile's own lines join first.
class Anomaly final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }

  bool is_wanted(const FittedStage&, const ProductOptions& products) const override {
    return products.alerts;
  }

  std::size_t declare(const Executor& exec, const FittedStage&, TileLayout& layout) const override {
    require_prepared(layout);
    layout.has_anomaly = true;
    layout.reserve<float>(layout.bins);
    layout.reserve<float>(layout.bins, layout.bins);
    layout.reserve<float>(layout.pixels());
    return SpectraBuffer::scratch_bytes(layout,
                                        std::max(kernels::background_scratch_bytes(layout.bins),
                                                 rx_scratch_bytes(exec, layout.bins)));
  }

  void run(Executor& exec, const LoadedStage&, TileData& tile) const override {
    const std::size_t bins = tile.conditioning.bins(tile.raw.bands);
    const Borrowed<SpectraBuffer> buffer(exec.scratch(), tile.raw.lines, tile.raw.samples, bins);
    // Brightness is part of what makes a target stand out, and the background follows the light.
    kernels::Conditioning conditioning = tile.conditioning;
    conditioning.normalisation = kernels::Normalisation::none;
    join_background(exec, tile, conditioning, *buffer);
    const auto mean = tile.take<float>(bins).flat();
    const auto weights = tile.take<float>(bins, bins);
    whiten_background(exec, tile.background, mean, weights);

    const auto scores = tile.take<float>(tile.pixels()).flat();
    visit_spectra(exec, tile, conditioning, *buffer,
                  [&](std::size_t line, const SpectraBuffer::Lines& lines) {
                    score_rx(exec, {mean, weights}, lines.spectra,
                             scores.subspan(line * tile.raw.samples, lines.spectra.rows));
                  });
    tile.anomaly = scores;
  }

 private:
  static void join_background(Executor& exec, const TileData& tile,
                              const kernels::Conditioning& conditioning,
                              const SpectraBuffer& buffer) {
    const double share =
        static_cast<double>(tile.raw.lines) / static_cast<double>(tile.products.background_lines);
    fade_background(exec, std::exp(-share), tile.background);
    const std::size_t step = divide_up(tile.raw.lines, SpectraBuffer::lines_of(tile.raw.samples));
    const auto lines =
        buffer.read(exec, tile.raw, conditioning, 0, divide_up(tile.raw.lines, step), step);
    add_to_background(exec, lines.spectra, lines.mask, tile.background);
  }
};

/// Each pixel's nearest code. Whitened space would spend codes on what the eye hardly sees, so this
/// has plain principal components of its own.
class Preview final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    return fit_preview(training.exec(), training.set().spectra);
  }

  bool is_wanted(const FittedStage&, const ProductOptions& products) const override {
    return products.preview;
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require_prepared(layout);
    fitted.array("mean", layout.bins, 1);
    const auto codes =
        fitted.array("codes", FittedStage::kAny, fitted.array("weights", layout.bins).cols);
    kernels::require_usable(codes);
    require(codes.rows <= kPreviewCodes, "it has ", codes.rows, " codes; the limit is ",
            kPreviewCodes);
    fitted.array<Label>("labels", codes.rows, 1);
    layout.has_preview = true;
    layout.reserve<Label>(layout.pixels());
    return kernels::workspace_bytes<Workspace>(layout.pixels(), codes.cols) +
           std::max(layout.prepare_scratch_bytes,
                    knn_scratch_bytes(exec, {codes.rows, layout.pixels(), codes.cols, 1}));
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const Borrowed<Workspace> work(exec.scratch(), tile.pixels(), stage.array("codes").cols);
    prepare(exec, tile.raw, calibration_alone(tile.conditioning),
            {stage.array("mean").flat(), stage.array("weights")}, work->components, work->mask);
    find_neighbors(exec, stage.array("codes"), work->components, work->nearest);
    const auto labels = tile.take<Label>(tile.pixels()).flat();
    gather(exec, work->nearest.indices.flat(), stage.array<Label>("labels").flat(), kNoData,
           labels);
    clear_masked(exec, work->mask, labels);
    tile.preview = labels;
  }

 private:
  struct Workspace {
    MatrixView<float> components;
    std::span<std::uint8_t> mask;
    kernels::NeighborsView nearest;

    Workspace(kernels::BumpAllocator& allocator, std::size_t pixels, std::size_t width)
        : components(allocator.take<float>(pixels, width)),
          mask(allocator.take<std::uint8_t>(pixels).flat()),
          nearest{allocator.take<std::int32_t>(pixels), allocator.take<float>(pixels)} {}
  };
};

/// RHSEG at the mission's level, and each region's mean over all the bands.
class RegionSpectra final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }

  bool is_wanted(const FittedStage&, const ProductOptions& products) const override {
    return products.regions;
  }

  std::size_t declare(const Executor& exec, const FittedStage&, TileLayout& layout) const override {
    require_prepared(layout);
    // No data can cut a block into more regions than were asked for.
    constexpr std::size_t kSpareRegions = 16;
    const std::size_t blocks = divide_up(layout.lines, kernels::kBlockSide) *
                               divide_up(layout.samples, kernels::kBlockSide);
    const std::size_t per_block =
        divide_up(kernels::kBlockSide * kernels::kBlockSide, layout.products.region_pixels);
    layout.region_spectra =
        std::min<std::size_t>(blocks * (per_block + kSpareRegions), kUnknown - 1);
    layout.reserve<std::int32_t>(layout.pixels());
    layout.reserve<Label>(layout.pixels());
    layout.reserve<float>(layout.region_spectra, layout.bins + 1);
    layout.reserve<float>(layout.region_spectra, layout.bins);
    return std::max(
        {segment_blocks_scratch_bytes(exec, {layout.lines, layout.samples, layout.components},
                                      {layout.products.region_pixels}),
         kernels::number_regions_scratch_bytes(layout.lines),
         SpectraBuffer::scratch_bytes(layout, 0)});
  }

  void run(Executor& exec, const LoadedStage&, TileData& tile) const override {
    const std::size_t samples = tile.raw.samples;
    const auto regions = tile.take<std::int32_t>(tile.raw.lines, samples);
    segment_blocks(exec, tile.image(tile.components), {tile.products.region_pixels},
                   regions.flat());
    const auto labels = tile.take<Label>(tile.raw.lines, samples);
    number_regions(exec, regions, tile.most_region_spectra, labels);

    const std::size_t bins = tile.conditioning.bins(tile.raw.bands);
    const auto sums = tile.take<float>(tile.most_region_spectra, bins + 1);
    exec.zero(sums.flat());
    const Borrowed<SpectraBuffer> buffer(exec.scratch(), tile.raw.lines, samples, bins);
    visit_spectra(exec, tile, calibration_alone(tile.conditioning), *buffer,
                  [&](std::size_t line, const SpectraBuffer::Lines& lines) {
                    add_to_regions(exec, lines.spectra,
                                   labels.slice(line, lines.spectra.rows / samples), sums);
                  });
    const auto means = tile.take<float>(sums.rows, bins);
    average_regions(exec, sums, means);
    tile.region_labels = labels.flat();
    tile.region_spectra = means;
  }
};

}  // namespace

void add_spectra_stages(StageTable& table) {
  table["anomaly"] = std::make_unique<Anomaly>();
  table[std::string(kPreviewStage)] = std::make_unique<Preview>();
  table["region-spectra"] = std::make_unique<RegionSpectra>();
}

}  // namespace swathe::pipeline
