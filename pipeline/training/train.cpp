#include "pipeline/training/train.hpp"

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
  require_flyable(model);
  return model;
}

}  // namespace swathe::pipeline
