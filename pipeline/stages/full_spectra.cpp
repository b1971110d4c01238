// The stages that sum up a tile's full spectra. Each makes a product, and none changes the map.

#include <algorithm>

#include "kernels/classify/labels.hpp"
#include "kernels/segment/region_spectra.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/preview_codebook.hpp"
#include "pipeline/stages/raw_input.hpp"
#include "pipeline/stages/tables.hpp"
#include "pipeline/training/preview.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Borrowed;
using kernels::divide_up;
using kernels::Executor;
using kernels::MatrixView;
using kernels::require;

/// Each pixel's nearest code. Whitened space would spend codes on what the eye hardly sees, so this
/// has plain principal components of its own.
class Preview {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    fitted = fit_preview(training.exec(), training.set().spectra);
  }

  Preview(Planner& plan, const FittedStage& fitted)
      : raw_(plan),
        mean_(plan.load(fitted.array("mean", raw_.bins(), 1))),
        weights_(plan.load(fitted.array("weights", raw_.bins()))),
        codes_(plan.load(fitted.array("codes", FittedStage::kAny, weights_.cols))),
        code_labels_(plan.load(fitted.array<Label>("labels", codes_.rows, 1))),
        labels_(plan.write<Label>(channels::kPreview, Shape::pixels())) {
    kernels::require_usable(fitted.array("codes"));
    require(codes_.rows <= kPreviewCodes, "it has ", codes_.rows, " codes; the limit is ",
            kPreviewCodes);
    plan.need_scratch(
        kernels::workspace_bytes<Workspace>(plan.pixels(), codes_.cols) +
        std::max(raw_.scratch_bytes(),
                 knn_scratch_bytes(plan.exec(), {codes_.rows, plan.pixels(), codes_.cols, 1})));
    plan.work_pixelwise();
  }

  void run(Executor& exec, TileView tile) const {
    const Borrowed<Workspace> work(exec.scratch(), tile.pixels(), codes_.cols);
    prepare(exec, tile.raw(), calibration_alone(raw_.conditioning(tile)), {mean_.flat(), weights_},
            work->components, work->mask);
    find_neighbors(exec, codes_, work->components, work->nearest);
    gather(exec, work->nearest.indices.flat(), code_labels_.flat(), kNoData, tile[labels_].flat());
    clear_masked(exec, work->mask, tile[labels_].flat());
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

  RawInput raw_;
  MatrixView<const float> mean_;
  MatrixView<const float> weights_;
  MatrixView<const float> codes_;
  MatrixView<const Label> code_labels_;
  Output<Label> labels_;
};

/// RHSEG at the mission's level, and each region's mean over all the bands.
class RegionSpectra {
 public:
  RegionSpectra(Planner& plan, const FittedStage& /*fitted*/)
      : raw_(plan),
        block_options_{plan.products().region_pixels},
        components_(plan.read<float>(channels::kComponents, Shape::pixels(Shape::kAny))),
        mask_(plan.read<std::uint8_t>(channels::kMask, Shape::pixels())),
        segments_(plan.temporary<std::int32_t>(Shape::lines(plan.samples()))),
        labels_(plan.write<Label>(channels::kRegions, Shape::pixels())),
        means_(plan.write<float>(channels::kRegionSpectra,
                                 Shape::fixed(most_regions(plan), raw_.bins()))),
        sums_(plan.temporary<float>(means_.shape().with_cols(raw_.bins() + 1))) {
    plan.need_scratch(std::max(
        {segment_blocks_scratch_bytes(
             plan.exec(), {plan.lines(), plan.samples(), components_.shape().cols}, block_options_),
         kernels::number_regions_scratch_bytes(plan.lines()), raw_.buffer_bytes(plan, 0)}));
  }

  void run(Executor& exec, TileView tile) const {
    segment_blocks(exec, tile.image(components_, mask_), block_options_, tile[segments_].flat());
    const MatrixView<Label> labels{tile[labels_].data, tile.lines(), tile.samples()};
    number_regions(exec, tile[segments_], tile[means_].rows, labels);

    exec.zero(tile[sums_].flat());
    const Borrowed<SpectraWorkspace> buffer(exec.scratch(), tile.lines(), tile.samples(),
                                            raw_.bins());
    visit_spectra(exec, tile, calibration_alone(raw_.conditioning(tile)), *buffer,
                  [&](std::size_t line, const SpectraWorkspace::Lines& lines) {
                    add_to_regions(exec, lines.spectra,
                                   labels.slice(line, lines.spectra.rows / labels.cols),
                                   tile[sums_]);
                  });
    average_regions(exec, tile[sums_], tile[means_]);
  }

 private:
  static std::size_t most_regions(const Planner& plan) {
    // No data can cut a block into more regions than were asked for.
    constexpr std::size_t kSpareRegions = 16;
    const std::size_t blocks = divide_up(plan.lines(), kernels::kBlockSide) *
                               divide_up(plan.samples(), kernels::kBlockSide);
    const std::size_t per_block =
        divide_up(kernels::kBlockSide * kernels::kBlockSide, plan.products().region_pixels);
    return std::min<std::size_t>(blocks * (per_block + kSpareRegions), kUnknown - 1);
  }

  RawInput raw_;
  kernels::BlockOptions block_options_;
  Input<float> components_;
  Input<std::uint8_t> mask_;
  Output<std::int32_t> segments_;
  Output<Label> labels_;
  Output<float> means_;
  Output<float> sums_;
};

}  // namespace

StageTypes full_spectra_stages() {
  return {{std::string(kPreviewStage), StageType::of<Preview>()},
          {"region-spectra", StageType::of<RegionSpectra>()}};
}

}  // namespace swathe::pipeline
