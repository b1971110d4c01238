#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "pipeline/training/train.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// Keeps all of the small classes and equal shares of the rest, in order of block and pixel.
std::vector<LabelledPixel> thinned(std::vector<std::vector<LabelledPixel>> by_class,
                                   std::size_t total, kernels::Random& random);

/// Fits the first stage, and keeps a seeded sample whose size does not depend on the scenes'
/// length. Where labelled pixels exceed `options.samples`, only the largest classes are thinned.
TrainingSet sample_scenes(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                          std::size_t classes, const TrainOptions& options);

}  // namespace swathe::pipeline
