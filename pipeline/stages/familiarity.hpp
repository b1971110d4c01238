#pragma once

#include <string_view>

#include "kernels/core/executor.hpp"
#include "pipeline/model/fitted_stage.hpp"

namespace swathe::pipeline {

/// The channel whose rows a confidence stage compares with its samples.
std::string_view channel_rated_by(const FittedStage& confidence, bool has_unembedded);

/// Adds such rows to its samples, so that pixels like them are no longer unknown.
void make_familiar(kernels::Executor& exec, kernels::MatrixView<const float> rows,
                   FittedStage& confidence);

}  // namespace swathe::pipeline
