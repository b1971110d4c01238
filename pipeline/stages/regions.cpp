#include "kernels/classify/vote.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::require;

class Rhseg final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    return {{},
            {{"region_pixels", static_cast<double>(training.options().region_pixels)},
             {"spectral_weight", training.options().spectral_weight}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components > 0, "it must come after prepare");
    layout.has_regions = true;
    return segment_blocks_scratch_bytes(exec, {layout.lines, layout.samples, layout.components},
                                        options(fitted));
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    segment_blocks(exec, {tile.components, tile.raw.lines, tile.raw.samples, tile.mask},
                   options(stage.fitted()), tile.regions);
  }

 private:
  static kernels::BlockOptions options(const FittedStage& fitted) {
    return {fitted.count("region_pixels"), fitted.setting("spectral_weight")};
  }
};

class Vote final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }

  std::size_t declare(const Executor&, const FittedStage&, TileLayout& layout) const override {
    require(layout.has_labels && layout.has_regions, "it must come after a classifier and rhseg");
    return kernels::vote_scratch_bytes(layout.pixels());
  }

  void run(Executor& exec, const LoadedStage&, TileData& tile) const override {
    vote_in_regions(exec, tile.regions, tile.labels);
  }
};

}  // namespace

void add_region_stages(StageTable& table) {
  table["rhseg"] = std::make_unique<Rhseg>();
  table["vote"] = std::make_unique<Vote>();
}

}  // namespace swathe::pipeline
