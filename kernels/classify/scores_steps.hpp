#pragma once

#include <cmath>
#include <cstddef>

#include "kernels/core/views.hpp"

namespace swathe::kernels {

struct PickClassStep {
  MatrixView<const float> scores;
  const Label* classes;
  unsigned count;
  Label* labels;

  SWATHE_HOST_DEVICE void operator()(std::size_t row) const {
    const float* own = scores.row(row);
    unsigned best = 0;
    float highest = -INFINITY;
    for (unsigned c = 0; c < count; ++c) {
      const float score = scores.cols > count ? fmaf(0.5F, own[c], own[count + c]) : own[c];
      best = score > highest ? c : best;
      highest = score > highest ? score : highest;
    }
    labels[row] = classes[best];
  }
};

struct ScoreLabelStep {
  const Label* labels;
  const Label* classes;
  MatrixView<float> scores;

  SWATHE_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t c = 0; c < scores.cols; ++c)
      scores(row, c) = labels[row] == classes[c] ? 1 : 0;
  }
};

}  // namespace swathe::kernels
