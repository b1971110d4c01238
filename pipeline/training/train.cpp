#include "pipeline/training/train.hpp"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "pipeline/training/preview.hpp"
#include "pipeline/training/recipe.hpp"
#include "pipeline/training/sampling.hpp"
#include "pipeline/training/validation.hpp"

namespace swathe::pipeline {
namespace {

Tier fit_tier(Training training, std::string name, const TrainOptions& options) {
  training.set_options(options);
  add_feature_stages(training);
  const Validation validation = validate(training);
  add_labelling_stages(training);
  return {std::move(name), training.stages(), validation.accuracy(), validation.pixels};
}

/// The tiers come dearest first. One stays if it is less accurate than the full tier, and more
/// accurate than every cheaper one that stays. If none does, the governor still gets the cheapest.
void prune(std::vector<Tier>& tiers) {
  std::vector<Tier> kept;
  for (std::size_t tier = tiers.size() - 1; tier > 0; --tier) {
    const double accuracy = tiers[tier].accuracy;
    if (accuracy < tiers.front().accuracy && (kept.empty() || accuracy > kept.back().accuracy))
      kept.push_back(std::move(tiers[tier]));
  }
  if (kept.empty() && tiers.size() > 1) kept.push_back(std::move(tiers.back()));
  tiers.resize(1);
  std::move(kept.rbegin(), kept.rend(), std::back_inserter(tiers));
}

}  // namespace

Model train(kernels::Executor& exec, std::span<const TrainingScene> scenes,
            std::vector<LegendEntry> legend, const TrainOptions& options) {
  const TrainOptions full = resolved(options);
  Model model{common_bands(scenes), std::move(legend), {}};
  TrainingSet set = sample_scenes(exec, scenes, model.legend.size(), full);
  set.spectra = sample_spectra(exec, scenes, set.prepare);
  Training shared(exec, set, full);
  add_product_stages(shared);

  const auto tiers = tiers_of(full);
  for (const auto& [name, tier_options] : tiers) {
    model.tiers.push_back(fit_tier(shared, name, tier_options));
    exec.report_progress("fitting tiers", static_cast<double>(model.tiers.size()) /
                                              static_cast<double>(tiers.size()));
  }
  if (full.prune_tiers) prune(model.tiers);
  require_flyable(model);
  return model;
}

}  // namespace swathe::pipeline
