#pragma once

#include <span>

#include "pipeline/training/train.hpp"

namespace swathe::pipeline {

/// Fits the first stage to every pixel of the scenes. It keeps the first scene's calibration.
FittedStage fit_prepare(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                        const TrainOptions& options);

}  // namespace swathe::pipeline
