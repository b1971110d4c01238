#pragma once

#include <span>

#include "kernels/core/executor.hpp"
#include "pipeline/training/train.hpp"

namespace swathe::pipeline {

/// An even sample of the scenes' calibrated spectra, which `prepare` was fitted to.
kernels::Matrix<float> sample_spectra(const kernels::Executor& exec,
                                      std::span<const TrainingScene> scenes,
                                      const FittedStage& prepare);

FittedStage fit_preview(kernels::Executor& exec, kernels::MatrixView<const float> spectra);

}  // namespace swathe::pipeline
