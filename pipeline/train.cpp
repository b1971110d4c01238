#include "pipeline/train.hpp"

#include <string>
#include <utility>

#include "pipeline/sampling.hpp"
#include "pipeline/stage.hpp"

namespace swathe::pipeline {
namespace {

using kernels::require;

bool is_linear(const std::string& embedding) {
  return embedding == "pca" || embedding == "mnf";
}

std::vector<std::string> stage_names(const TrainOptions& options) {
  std::vector<std::string> names = {"prepare"};
  if (options.embedding != "none" && !is_linear(options.embedding)) {
    names.insert(names.end(), {"neighbors", options.embedding});
  }
  names.push_back(options.classifier);
  if (options.region_pixels > 0) names.insert(names.end(), {"rhseg", "vote"});
  return names;
}

Tier fit_tier(kernels::Executor& exec, const TrainingSet& set, std::string name,
              TrainOptions options) {
  if (is_linear(options.embedding)) {
    options.whitening = options.embedding;
    options.components = options.dimensions;
  }
  Training training(exec, set, options);
  for (const std::string& stage : stage_names(options)) training.add_stage(stage);
  return {std::move(name), training.stages()};
}

}  // namespace

Model train(kernels::Executor& exec, std::span<const TrainingScene> scenes,
            std::vector<LegendEntry> legend, const TrainOptions& options) {
  require(!scenes.empty(), "training needs a cube");
  // A wrong name is refused before a long read.
  for (const std::string& name : stage_names(options)) find_stage(name);
  const hal::SensorInfo& first = scenes.front().sensor->info();
  Model model{{first.format.bands, first.wavelengths_nm}, std::move(legend), {}};
  for (const TrainingScene& scene : scenes) require_same_bands(model.bands, scene.sensor->info());

  const TrainingSet set = sample_scenes(exec, scenes, model.legend.size(), options);
  require(!set.labels.empty(), "no labelled pixel has data");
  model.tiers.push_back(fit_tier(exec, set, "full", options));
  require_flyable(model);
  return model;
}

}  // namespace swathe::pipeline
