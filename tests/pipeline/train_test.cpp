#include "pipeline/training/train.hpp"

#include <algorithm>
#include <array>

#include "pipeline/runtime/stage_type.hpp"
#include "pipeline/training/sampling.hpp"
#include "pipeline/training/training.hpp"
#include "tests/pipeline/striped_scene.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::pipeline {
namespace {

using test::refuses;
using test::StripedScene;
using test::train_on;

SWATHE_BACKEND_SUITE(Train);

TEST_P(Train, the_default_chain_shrinks_to_a_small_scene_of_any_band_count) {
  for (const std::size_t bands : {1U, 3U, 40U}) {
    const StripedScene scene(9, 48, bands);
    const Model model = train_on(exec(), scene, {.cheaper_tiers = false, .region_pixels = 16});
    EXPECT_GE(scene.accuracy(process(exec(), model, scene)), 0.99) << bands << " bands";
  }
}

TEST_P(Train, equal_inputs_give_an_equal_model_on_any_number_of_threads) {
  const StripedScene scene(50, 60, 8);
  kernels::Executor three({.backend = GetParam(), .threads = 3});
  kernels::Executor one({.backend = GetParam(), .threads = 1});
  EXPECT_EQ(model_id(train_on(three, scene)), model_id(train_on(one, scene)));
}

TEST_P(Train, sampling_keeps_small_classes_whole_across_scenes) {
  const StripedScene scene(40, 30, 4);
  std::array scenes = {scene.for_training(), scene.for_training()};
  std::ranges::replace(scenes[0].labels, Label{2}, kNoData);
  std::fill(scenes[1].labels.begin() + 30, scenes[1].labels.end(), kNoData);
  const TrainingSet set = sample_scenes(exec(), scenes, 4, {.anchors = 10, .samples = 110});
  EXPECT_EQ(std::ranges::count(set.labelled, 1, &LabelledPixel::label), 50);
  EXPECT_EQ(std::ranges::count(set.labelled, 2, &LabelledPixel::label), 10);
  EXPECT_EQ(std::ranges::count(set.labelled, 3, &LabelledPixel::label), 50);
}

TEST_P(Train, refuses_what_it_cannot_learn_from) {
  const auto refused = [&](void (*spoil)(StripedScene&), std::string_view phrase) {
    StripedScene scene(10, 30, 4);
    spoil(scene);
    return refuses([&] { train_on(exec(), scene); }, {phrase});
  };
  EXPECT_TRUE(
      refused([](StripedScene& scene) { std::ranges::fill(scene.truth, 0); }, "no labelled pixel"));
  EXPECT_TRUE(refused([](StripedScene& scene) { scene.truth[5] = 4; }, "label 4"));
  EXPECT_TRUE(refused([](StripedScene& scene) { scene.truth.pop_back(); }, "label map has 299"));
  EXPECT_TRUE(
      refused([](StripedScene& scene) { std::ranges::fill(scene.values, 7); }, "different pixels"));
  EXPECT_TRUE(
      refuses([&] { train_on(exec(), {10, 30, 4}, {.classifier = "svm"}); }, {"'svm'", "opf"}));
}

/// A classifier from outside the library, which calls everything by the last class.
class LastClass {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    fitted.settings["label"] = training.labels().back();
  }
  LastClass(Planner& plan, const FittedStage& fitted)
      : label_(fitted.count("label")),
        labels_(plan.write<Label>("labels", plan.read<float>("features").shape().with_cols(1))) {}
  void run(kernels::Executor&, TileView tile) const {
    std::ranges::fill(tile[labels_].flat(), label_);
  }

 private:
  std::size_t label_;
  Output<Label> labels_;
};

TEST(Stages, a_registered_stage_trains_and_flies) {
  register_stage<LastClass>("last-class");
  kernels::Executor exec({.backend = kernels::Backend::cpu});
  const StripedScene scene(4, 30, 3);
  const Model model = train_on(exec, scene, {.embedding = "none", .classifier = "last-class"});
  EXPECT_EQ(process(exec, model, scene), std::vector<Label>(120, 3));
  EXPECT_TRUE(refuses([] { register_stage<LastClass>("opf"); }, {"already"}));
}

}  // namespace
}  // namespace swathe::pipeline
