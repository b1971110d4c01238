#include <algorithm>
#include <numeric>
#include <set>

#include "pipeline/products/drift.hpp"
#include "pipeline/training/folds.hpp"
#include "pipeline/training/sampling.hpp"
#include "pipeline/training/tune.hpp"
#include "tests/pipeline/striped_scene.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::pipeline {
namespace {

using test::process;
using test::small_options;
using test::StripedScene;
using test::train_on;

constexpr std::size_t kTrustBands = 12;

template <class Change>
StripedScene changed(StripedScene scene, Change change) {
  for (std::size_t i = 0; i < scene.values.size(); ++i) {
    scene.values[i] = change(scene.values[i], i / scene.format.line.samples % kTrustBands);
  }
  return scene;
}

const Fetched<std::uint8_t> kConfidenceChannel{std::string(channels::kConfidence)};
const Fetched<std::uint8_t> kFaultsChannel{std::string(channels::kBandFaults)};

TileOutputs outputs_of(Processor& processor, const StripedScene& scene, std::size_t tier = 0) {
  processor.start(scene.tile(), tier);
  return processor.finish();
}

std::vector<Label> map_in(const TileOutputs& outputs) {
  const std::span<const Label> labels = class_labels(outputs).flat();
  return {labels.begin(), labels.end()};
}

TrainOptions with_tiers(TrainOptions options = small_options()) {
  options.cheaper_tiers = true;
  options.anchors = 256;
  return options;
}

SWATHE_BACKEND_SUITE(Trust);

TEST_P(Trust, each_tier_has_its_held_out_accuracy_which_noise_labels_bring_down_to_chance) {
  StripedScene scene(48, 48, kTrustBands);
  std::vector<std::string> names;
  for (const Tier& tier : train_on(exec(), scene, with_tiers()).tiers) {
    names.push_back(tier.name);
    EXPECT_EQ(tier.held_out_pixels, 150U);
    EXPECT_GE(tier.accuracy, 0.97) << tier.name;
  }
  EXPECT_EQ(names, (std::vector<std::string>{"full", "fewer-anchors", "no-embedding",
                                             "region-means", "binned"}));
  kernels::Random(1).shuffle(std::span(scene.truth));
  for (const Tier& tier : train_on(exec(), scene, with_tiers()).tiers)
    EXPECT_LT(tier.accuracy, 0.5) << tier.name;
}

TEST_P(Trust, no_fold_trains_on_a_pixel_beside_one_that_it_holds_out) {
  const StripedScene scene(64, 64, kTrustBands);
  const TrainingScene training = scene.for_training();
  const TrainingSet set = sample_scenes(exec(), {&training, 1}, 3, {.samples = 600});
  std::set<unsigned> folds;
  for (const LabelledPixel& held : set.labelled) {
    folds.insert(held.fold);
    for (const LabelledPixel& other : set.labelled) {
      const auto apart = [](std::uint32_t a, std::uint32_t b) {
        return std::max(a, b) - std::min(a, b);
      };
      if (apart(held.pixel / 64, other.pixel / 64) > 2 ||
          apart(held.pixel % 64, other.pixel % 64) > 2)
        continue;
      ASSERT_NE(other.barred >> held.fold & 1U, 0U);
    }
  }
  EXPECT_EQ(folds.size(), kFolds);
}

TEST_P(Trust, a_long_scene_is_sampled_and_its_few_labels_are_all_kept) {
  const StripedScene scene(std::size_t{64} * 400, 3, 2);
  TrainingScene training = scene.for_training();
  for (std::size_t p = 0; p < training.labels.size(); ++p)
    training.labels[p] *= p % 7001 == 0 ? 1 : 0;
  const TrainingSet set = sample_scenes(exec(), {&training, 1}, 3, {});
  EXPECT_EQ(set.labelled.size(), 11U);
  EXPECT_LE(set.blocks.size(), 96U + 11U);
}

TEST_P(Trust, clusters_find_the_materials_and_keep_their_numbers_in_every_tier) {
  const StripedScene scene(30, 48, kTrustBands);
  const TrainingScene unlabelled{scene.for_training().open};
  TrainOptions options = with_tiers();
  options.clusters = 3;
  const Model model = train(exec(), {&unlabelled, 1}, std::vector<LegendEntry>(3), options);
  const StripedScene later(20, 48, kTrustBands);
  Processor processor(exec(), model, later.format, test::request_for(model, later.format));
  std::set<std::pair<Label, Label>> pairs;
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    const std::vector<Label> map = process(processor, later.tile(), tier);
    for (std::size_t p = 0; p < map.size(); ++p) pairs.emplace(later.truth[p], map[p]);
  }
  std::set<Label> found;
  for (const auto& pair : pairs) found.insert(pair.second);
  EXPECT_EQ(pairs.size(), 3U);
  EXPECT_EQ(found, (std::set<Label>{1, 2, 3}));
}

TEST_P(Trust, a_material_without_labels_is_unknown_and_has_no_confidence_in_every_tier) {
  StripedScene scene(64, 96, kTrustBands);
  std::ranges::replace(scene.truth, Label{2}, kNoData);
  TrainOptions options = with_tiers();
  options.unknown = true;
  options.unknown_margin = 1.5;
  const Model model = train_on(exec(), scene, options);
  StripedScene later(32, 96, kTrustBands);
  std::ranges::replace(later.truth, Label{2}, kUnknown);
  Processor processor(exec(), model, later.format,
                      test::request_for(model, later.format, {.confidence = true}));
  for (std::size_t tier = 0; tier < model.tiers.size(); ++tier) {
    const TileOutputs outputs = outputs_of(processor, later, tier);
    const auto confidence = outputs[kConfidenceChannel];
    EXPECT_GE(later.accuracy(map_in(outputs)), 0.95) << tier;
    const auto mean_confidence = [&](std::size_t first_sample) {
      double sum = 0;
      for (std::size_t line = 0; line < 32; ++line) {
        sum = std::accumulate(confidence.row(line) + first_sample,
                              confidence.row(line) + first_sample + 32, sum);
      }
      return sum / (32 * 32);
    };
    EXPECT_NEAR(mean_confidence(0), 50, 25) << tier;
    EXPECT_EQ(mean_confidence(32), 0) << tier;
  }
}

TEST_P(Trust, other_light_shows_as_drift_unless_the_model_normalises) {
  const StripedScene scene(64, 60, kTrustBands);
  const StripedScene dimmer =
      changed({64, 60, kTrustBands}, [](int value, std::size_t) { return value * 7 / 10; });
  for (const char* normalisation : {"none", "brightness", "slope"}) {
    TrainOptions options = small_options();
    options.normalisation = normalisation;
    const Model model = train_on(exec(), scene, options);
    Processor processor(exec(), model, scene.format,
                        test::request_for(model, scene.format, {.drift = true}));
    EXPECT_LT(drift_share(outputs_of(processor, scene)).value(), 0.04);
    EXPECT_EQ(drift_share(outputs_of(processor, dimmer)).value() > 0.25,
              options.normalisation == "none")
        << normalisation;
  }
}

TEST_P(Trust, a_saturated_band_is_reported_and_repaired) {
  TrainOptions options = small_options();
  options.repair_bands = true;
  const Model model = train_on(exec(), {40, 60, kTrustBands}, options);
  const StripedScene blinded = changed(
      {9, 60, kTrustBands}, [](int value, std::size_t band) { return band == 4 ? 65535 : value; });
  Processor processor(exec(), model, blinded.format, test::request_for(model, blinded.format));
  const TileOutputs outputs = outputs_of(processor, blinded);
  EXPECT_GE(blinded.accuracy(map_in(outputs)), 0.99);
  EXPECT_EQ(std::ranges::count(outputs[kFaultsChannel].flat(), 1), 9);
  EXPECT_EQ(outputs[kFaultsChannel](8, 4), 1);
}

TEST_P(Trust, a_flight_replaces_only_the_calibration_that_it_sets) {
  const StripedScene scene(30, 60, kTrustBands);
  TrainingScene training = scene.for_training();
  training.calibration = {.dark_level = 500, .bad_bands = {2}, .binning = 2};
  const Model model = train(exec(), {&training, 1}, std::vector<LegendEntry>(3), small_options());
  const hal::SensorInfo sensor{scene.format.line};
  EXPECT_EQ(model_id(calibrated(model, {}, sensor)), model_id(model));
  const StripedScene warmer =
      changed(scene, [](int value, std::size_t band) { return band == 1 ? 0 : value + 700; });
  EXPECT_EQ(process(exec(), calibrated(model, {.dark_level = 1200}, sensor), warmer),
            process(exec(), model, scene));
  EXPECT_TRUE(test::refuses([&] { calibrated(model, {.binning = 3}, sensor); },
                            {"binning is 3", "trained with 2"}));
}

TEST_P(Trust, tuning_drops_a_vote_that_erases_small_objects_and_keeps_to_the_budget) {
  // Single pixels of two materials, strewn over a third.
  StripedScene scene(32, 32, kTrustBands);
  const StripedScene stripes = scene;
  kernels::Random random(2);
  for (std::size_t p = 0; p < scene.truth.size(); ++p) {
    const std::size_t source = random.below(8) == 0 ? random.below(32) : 0;
    scene.truth[p] = stripes.truth[source];
    for (std::size_t band = 0; band < kTrustBands; ++band) {
      scene.values[(p / 32 * kTrustBands + band) * 32 + p % 32] =
          stripes.values[(random.below(32) * kTrustBands + band) * 32 + source];
    }
  }
  const TrainingScene training = scene.for_training();
  const Tuning tuning = tune(exec(), {&training, 1}, 3, small_options());
  const Trial& chosen = tuning.trials[tuning.chosen];
  EXPECT_EQ(tuning.trials.front().options, small_options());
  EXPECT_GE(chosen.accuracy, tuning.trials.front().accuracy + 0.1);
  EXPECT_EQ(chosen.options.smoothing, 0U);
  EXPECT_LT(chosen.options.region_pixels, 64U);
  EXPECT_TRUE(test::refuses(
      [&] { tune(exec(), {&training, 1}, 3, small_options(), {.memory_bytes = 1000}); },
      {"none of the", "memory"}));
}

}  // namespace
}  // namespace swathe::pipeline
