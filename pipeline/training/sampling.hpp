#pragma once

#include <cstddef>
#include <span>

#include "pipeline/training/train.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// Fits the first stage, and keeps a seeded sample whose size does not depend on the scenes'
/// length. Where labelled pixels exceed `options.samples`, only the largest classes are thinned.
TrainingSet sample_scenes(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                          std::size_t classes, const TrainOptions& options);

}  // namespace swathe::pipeline
