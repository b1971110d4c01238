#include <algorithm>

#include "kernels/spectral/whitening.hpp"
#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::require;

/// From raw bytes to the mask and the whitened components.
class Prepare final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const TrainOptions& options = training.options();
    const kernels::BandStatistics& statistics = training.statistics();
    require(options.whitening == "mnf" || options.whitening == "pca", "whitening is '",
            options.whitening, "'; it must be mnf or pca");
    const std::size_t components = std::min(options.components, statistics.mean.size());
    const kernels::Projection projection =
        options.whitening == "pca"
            ? fit_pca(training.exec(), statistics, components)
            : fit_mnf(training.exec(), statistics, components, kernels::NoiselessBands::drop);
    return {.name = {},
            .arrays = {{"mean", column(projection.mean)}, {"weights", projection.weights}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components == 0, "it must be the first stage");
    fitted.array("mean", layout.bands, 1);
    layout.components = fitted.array("weights", layout.bands).cols;
    return prepare_scratch_bytes(exec, layout.bands);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    prepare(exec, tile.raw, {stage.array("mean").flat(), stage.array("weights")}, tile.components,
            tile.mask);
  }
};

}  // namespace

void add_spectral_stages(StageTable& table) {
  table["prepare"] = std::make_unique<Prepare>();
}

}  // namespace swathe::pipeline
