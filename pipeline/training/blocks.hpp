#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "pipeline/training/train.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// 0 unless one of the stages may need a halo.
std::size_t block_margin(const TrainOptions& options);

/// Chooses random blocks, and enough others to hold plenty of each class, and reads them through
/// the first stage. They come in the scenes' order.
std::vector<SceneBlock> read_blocks(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                                    const FittedStage& prepare, std::size_t classes,
                                    const TrainOptions& options, kernels::Random& random);

}  // namespace swathe::pipeline
