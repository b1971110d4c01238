#pragma once

#include <cstddef>

#include "kernels/core/executor.hpp"

namespace swathe::pipeline {

/// The centres of up to `codes` clusters of the rows, each distinct row counting once. A few of
/// Lloyd's iterations are enough where the codes only have to cover the rows.
kernels::Matrix<float> fit_codebook(kernels::Executor& exec, kernels::MatrixView<const float> rows,
                                    std::size_t codes, std::size_t iterations = 5);

}  // namespace swathe::pipeline
