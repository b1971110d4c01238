#include "pipeline/runtime/chain.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/classify/labels.hpp"
#include "kernels/core/trace.hpp"

namespace swathe::pipeline {

ChainPlan plan_chain(const kernels::Executor& exec, std::span<const FittedStage> stages,
                     const TileLayout& input, const ProductOptions& products) {
  ChainPlan plan{input};
  plan.layout.products = products;
  for (const FittedStage& fitted : stages) {
    const Stage& stage = find_stage(fitted.name);
    try {
      if (!stage.is_wanted(fitted, products)) continue;
      const std::size_t earlier_bytes = plan.layout.output_bytes;
      const std::size_t scratch_bytes = stage.declare(exec, fitted, plan.layout);
      plan.scratch_bytes = std::max(plan.scratch_bytes, scratch_bytes);
      plan.stages.push_back({fitted.name, fitted.array_bytes(),
                             plan.layout.output_bytes - earlier_bytes, scratch_bytes});
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument("the stage '" + fitted.name + "' cannot run: " + error.what());
    }
  }
  return plan;
}

Chain::Chain(kernels::Executor& exec, std::span<const FittedStage> stages, const TileLayout& input,
             const ProductOptions& products)
    : plan_(plan_chain(exec, stages, input, products)) {
  for (const FittedStage& fitted : stages) {
    const Stage& stage = find_stage(fitted.name);
    if (stage.is_wanted(fitted, products)) steps_.push_back({&stage, LoadedStage(exec, fitted)});
  }
}

TileData Chain::run(kernels::Executor& exec, const kernels::RawLines& raw, std::byte* memory,
                    StageObserver* observer, kernels::MatrixView<double> background) const {
  TileData tile{raw, kernels::BumpAllocator(memory), plan_.layout.products,
                plan_.layout.region_spectra, background};
  for (const Step& step : steps_) {
    const std::string& name = step.loaded.fitted().name;
    const kernels::TraceRange range(name.c_str());
    if (observer != nullptr) observer->begin(name);
    step.stage->run(exec, step.loaded, tile);
    if (observer != nullptr) observer->end(name);
  }
  if (tile.memory.used_bytes() > plan_.layout.output_bytes)
    throw std::logic_error("a stage took more than it reserved");
  if (!plan_.layout.is_pooled) {
    clear_masked(exec, tile.mask, tile.labels);
    clear_masked(exec, tile.mask, tile.confidence);
  }
  return tile;
}

}  // namespace swathe::pipeline
