#include "pipeline/chain.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/classify/vote.hpp"

namespace swathe::pipeline {

ChainPlan plan_chain(const kernels::Executor& exec, std::span<const FittedStage> stages,
                     TileLayout input) {
  ChainPlan plan{input};
  for (const FittedStage& fitted : stages) {
    const Stage& stage = find_stage(fitted.name);
    try {
      plan.scratch_bytes = std::max(plan.scratch_bytes, stage.declare(exec, fitted, plan.layout));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("the stage '" + fitted.name + "' cannot run: " + error.what());
    }
  }
  plan.data_bytes = kernels::workspace_bytes<TileData>(plan.layout);
  return plan;
}

Chain::Chain(kernels::Executor& exec, std::span<const FittedStage> stages, const TileLayout& input)
    : plan_(plan_chain(exec, stages, input)) {
  steps_.reserve(stages.size());
  for (const FittedStage& fitted : stages)
    steps_.push_back({&find_stage(fitted.name), LoadedStage(exec, fitted)});
}

TileData Chain::run(kernels::Executor& exec, const kernels::RawLines& raw,
                    std::byte* memory) const {
  TileLayout layout = plan_.layout;
  layout.lines = raw.lines;
  kernels::Carver carver(memory);
  TileData tile(carver, layout);
  tile.raw = raw;
  for (const Step& step : steps_) step.stage->run(exec, step.loaded, tile);
  if (layout.has_labels) mask_labels(exec, tile.mask, tile.labels);
  return tile;
}

}  // namespace swathe::pipeline
