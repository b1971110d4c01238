#include "pipeline/model/conditioning.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/stage_chain.hpp"

namespace swathe::pipeline {

void require_flyable(const Model& model) {
  using kernels::require;
  require_well_formed(model);
  const kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  Request request{ProductOptions::all()};
  request.fetch_if_present<Label>(channels::kLabels, std::nullopt);
  for (const Tier& tier : model.tiers) {
    const std::size_t samples = tier.stages.empty() ? 1 : calibrated_samples(tier.stages.front());
    const StageChain chain(exec, tier.stages, {1, samples, model.bands.count, model.legend.size()},
                           request);
    const Channel* labels = chain.find(channels::kLabels);
    require(labels != nullptr, "the tier '", tier.name, "' has no classifier");
    require(labels->shape.per == Shape::Rows::pixels, "the tier '", tier.name,
            "' never spreads its labels to the pixels");
  }
}

}  // namespace swathe::pipeline
