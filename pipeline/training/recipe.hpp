#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/training/train.hpp"
#include "pipeline/training/training.hpp"

/// Which stages the options call for, and in what order.
namespace swathe::pipeline {

/// The options with what they imply spelled out. Refuses a name that no stage has.
TrainOptions resolved(TrainOptions options);

/// The same options with the chain that tuning starts from: edge-aware means, the discriminant
/// projection, kernel ridge and smoothed scores.
TrainOptions with_context_chain(TrainOptions options);

/// Resolved options and their ever cheaper variants, with names. All share the first stage.
std::vector<std::pair<std::string, TrainOptions>> tiers_of(const TrainOptions& full);

/// Refuses scenes that cannot share a model, and returns their bands.
BandLayout common_bands(std::span<const TrainingScene> scenes);

/// Adds the stages of products, which all tiers share.
void add_product_stages(Training& training);
/// Adds the stages before the classifier, which use no labels.
void add_feature_stages(Training& training);
/// Adds the classifier and all after it.
void add_labelling_stages(Training& training);

}  // namespace swathe::pipeline
