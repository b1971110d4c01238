#include "pipeline/training/recipe.hpp"

#include <algorithm>

#include "pipeline/runtime/stage_type.hpp"
#include "pipeline/training/block_chain.hpp"

namespace swathe::pipeline {

using kernels::require;

TrainOptions resolved(TrainOptions options) {
  if (options.embedding == "pca" || options.embedding == "mnf") {
    options.whitening = std::exchange(options.embedding, "none");
    options.components = options.dimensions;
  }
  if (options.clusters > 0) {
    options.embedding = "none";
    options.classifier = "clusters";
    // The clusters lie among the components themselves.
    options.reaches = {};
    options.discriminants = 0;
  }
  require(options.pooling.value("pooling") != Pooling::regions || options.region_pixels > 0,
          "pooling by regions needs region_pixels above 0");
  require(options.pooling.is(Pooling::none) || options.score_reach == 0,
          "score_reach smooths the scores of single pixels, so it cannot be used with pooling");
  if (options.embedding != "none") find_stage_type(options.embedding);
  find_stage_type(options.classifier);
  for (const auto* names : {&options.first_stages, &options.last_stages})
    std::ranges::for_each(*names, find_stage_type);
  return options;
}

TrainOptions with_context_chain(TrainOptions options) {
  options.components = std::min<std::size_t>(options.components, 16);
  options.reaches = {2, 8};
  options.smoothing = 0;
  options.pooling = Pooling::none;
  options.embedding = "none";
  options.discriminants = 40;
  options.classifier = "kernel-ridge";
  options.score_reach = 2;
  options.region_pixels = 0;
  return options;
}

std::vector<std::pair<std::string, TrainOptions>> tiers_of(const TrainOptions& full) {
  constexpr std::size_t kFewestAnchors = 64;
  constexpr std::size_t kFewestCentres = 32;
  constexpr std::size_t kSmallRegionPixels = 16;
  std::vector<std::pair<std::string, TrainOptions>> tiers = {{"full", full}};
  if (!full.cheaper_tiers) return tiers;
  TrainOptions options = full;
  if (options.classifier == "dann") options.classifier = "opf";
  if (options.embedding != "none") {
    options.anchors /= 4;
    if (options.anchors >= kFewestAnchors) tiers.emplace_back("fewer-anchors", options);
    options.embedding = "none";
    tiers.emplace_back("no-embedding", options);
  }
  if (options.classifier == "kernel-ridge" && options.centres / 4 >= kFewestCentres) {
    options.centres /= 4;
    tiers.emplace_back("fewer-centres", options);
  }
  if (options.pooling.is(Pooling::bins)) return tiers;
  options.smoothing = 0;
  options.reaches = {};
  options.score_reach = 0;
  // Pools are so few that their classifier costs little.
  options.centres = full.centres;
  if (options.pooling.is(Pooling::none)) {
    options.pooling = Pooling::regions;
    if (options.region_pixels == 0) options.region_pixels = kSmallRegionPixels;
    tiers.emplace_back("region-means", options);
  }
  options.pooling = Pooling::bins;
  options.region_pixels = 0;
  tiers.emplace_back("binned", options);
  return tiers;
}

BandLayout common_bands(std::span<const TrainingScene> scenes) {
  require(!scenes.empty(), "training needs a cube");
  const hal::SensorInfo first = scenes.front().open()->info();
  BandLayout bands{first.format.bands, first.wavelengths_nm};
  for (const TrainingScene& scene : scenes) require_same_bands(bands, scene.open()->info());
  return bands;
}

void add_product_stages(Training& training) {
  for (const char* name : kProductStages) training.add_stage(name);
}

void add_feature_stages(Training& training) {
  const TrainOptions& options = training.options();
  for (const std::string& name : options.first_stages) {
    training.add_stage(name);
    training.gather_rows();
  }
  if (!options.reaches.empty() || options.score_reach > 0) training.add_stage("links");
  if (!options.reaches.empty()) training.add_stage("edge-means");
  if (options.smoothing > 0) training.add_stage("smooth");
  if (!options.pooling.is(Pooling::none))
    training.add_stage(options.pooling.is(Pooling::bins) ? "bins" : "region-means");
  if (!options.reaches.empty() || options.smoothing > 0 || !options.pooling.is(Pooling::none))
    training.gather_rows();
  if (options.embedding == "none") return;
  training.add_stage("neighbors");
  training.add_stage(options.embedding);
}

void add_labelling_stages(Training& training) {
  const TrainOptions& options = training.options();
  if (options.discriminants > 0) training.add_stage("discriminant");
  training.add_stage(options.classifier);
  if (options.score_reach > 0) training.add_stage("smooth-scores");
  training.add_stage("confidence");
  if (!options.pooling.is(Pooling::none)) training.add_stage("spread");
  if (options.region_pixels > 0 && !options.pooling.is(Pooling::regions)) {
    training.add_stage("rhseg");
    training.add_stage("vote");
  }
  for (const std::string& name : options.last_stages) training.add_stage(name);
}

}  // namespace swathe::pipeline
