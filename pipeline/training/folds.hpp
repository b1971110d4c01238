#pragma once

#include "kernels/core/random.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

inline constexpr unsigned kFolds = 5;

/// Cuts the scenes into squares and deals them to the folds, spreading each class over all. Pixels
/// next to each other are nearly copies, so random folds would flatter every spatial stage.
void assign_folds(TrainingSet& set, kernels::Random& random);

}  // namespace swathe::pipeline
