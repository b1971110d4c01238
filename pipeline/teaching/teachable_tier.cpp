#include "pipeline/teaching/teachable_tier.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "pipeline/model/conditioning.hpp"
#include "pipeline/runtime/channel_names.hpp"
#include "pipeline/stages/classes.hpp"
#include "pipeline/stages/familiarity.hpp"
#include "pipeline/training/training.hpp"

namespace swathe::pipeline {
namespace {

constexpr std::array kClassifiers{"opf", "knn", "dann", "clusters", "kernel-ridge"};

/// The options that a stage was fitted with, which it keeps as settings of the same names.
void recall_options(const FittedStage& stage, TrainOptions& options) {
  const auto recall = [&]<class T>(std::string_view key, T& value) {
    if (!stage.settings.contains(key)) return;
    value = std::is_integral_v<T> ? static_cast<T>(stage.count(key))
                                  : static_cast<T>(stage.setting(key));
  };
  recall("voters", options.voters);
  recall("neighborhood", options.neighborhood);
  recall("epsilon", options.epsilon);
  recall("discriminants", options.discriminants);
  recall("shrinkage", options.shrinkage);
  recall("centres", options.centres);
  recall("ridge", options.ridge);
  recall("sharpness", options.sharpness);
}

std::size_t place_of_classifier(const Tier& tier) {
  return std::ranges::find_first_of(tier.stages, kClassifiers, {}, &FittedStage::name) -
         tier.stages.begin();
}

}  // namespace

bool TeachableTier::accepts(const Tier& tier) {
  return place_of_classifier(tier) < tier.stages.size() &&
         tier.stages.front().name == kPrepareStage;
}

TeachableTier::TeachableTier(const Tier& tier)
    : tier_(&tier), classifier_(place_of_classifier(tier)) {
  kernels::require(
      accepts(tier), "the tier '", tier.name,
      "' cannot be taught, since its first stage or its classifier is not Swathe's own");
  cut_ = tier.stages[classifier_ - 1].name == "discriminant" ? classifier_ - 1 : classifier_;
}

std::span<const FittedStage> TeachableTier::feature_stages() const {
  return std::span(tier_->stages).subspan(1, cut_ - 1);
}

Samples TeachableTier::samples() const {
  const FittedStage& stage = tier_->stages[cut_];
  const kernels::MatrixView<const float> rows = stage.array("samples");
  const std::span<const Label> labels = stage.array<Label>("labels", rows.rows, 1).flat();
  return {kernels::Matrix<float>(rows), {labels.begin(), labels.end()}};
}

bool TeachableTier::is_embedded() const {
  return std::ranges::count(feature_stages(), "neighbors", &FittedStage::name) > 0;
}

std::string_view TeachableTier::rated_channel() const {
  const auto stage = std::ranges::find(tier_->stages, "confidence", &FittedStage::name);
  return stage == tier_->stages.end() ? "" : channel_rated_by(*stage, is_embedded());
}

std::string_view TeachableTier::described_channel() const {
  // An embedding folds together whatever lies far from its anchors, as another day's pixels do.
  return is_embedded() ? channels::kUnembedded : channels::kFeatures;
}

std::vector<FittedStage> TeachableTier::fit_classifier(kernels::Executor& exec, Samples samples,
                                                       std::size_t classes) const {
  const auto old_stages = std::span(tier_->stages).subspan(cut_, classifier_ + 1 - cut_);
  TrainOptions options;
  for (const FittedStage& stage : old_stages) recall_options(stage, options);
  TrainingSet set{{}, classes};
  for (const Label label : samples.labels) set.labelled.push_back({.label = label});
  Training training(exec, set, options, std::move(samples.rows));
  // Clusters classify by their nearest sample, and once taught have more than one each.
  for (const FittedStage& stage : old_stages)
    training.add_stage(stage.name == "clusters" ? "knn" : stage.name);
  return {training.stages().begin() + 1, training.stages().end()};
}

Tier TeachableTier::refit(kernels::Executor& exec, const Samples& samples, std::size_t classes,
                          kernels::MatrixView<const float> rated_rows) const {
  Tier tier = *tier_;
  std::ranges::move(fit_classifier(exec, samples, classes), &tier.stages[cut_]);
  for (FittedStage& stage : std::span(tier.stages).subspan(classifier_)) {
    if (stage.name == "smooth-scores")
      stage.arrays["classes"] = column(NumberedClasses(samples.labels).labels);
    if (stage.name == "confidence" && rated_rows.rows > 0) make_familiar(exec, rated_rows, stage);
  }
  return tier;
}

}  // namespace swathe::pipeline
