#include "pipeline/training/codebook.hpp"

#include <algorithm>

#include "kernels/manifold/distinct.hpp"
#include "kernels/quantize/quantize.hpp"

namespace swathe::pipeline {

kernels::Matrix<float> fit_codebook(kernels::Executor& exec, kernels::MatrixView<const float> rows,
                                    std::size_t codes, std::size_t iterations) {
  kernels::Matrix<float> distinct = take_rows(rows, distinct_rows(rows));
  if (distinct.rows() <= codes) return distinct;
  return quantize(exec, distinct, {std::min(codes, kernels::kMostCodes), iterations}).codebook;
}

}  // namespace swathe::pipeline
