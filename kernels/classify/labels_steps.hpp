#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/classify/labels.hpp"

namespace swathe::kernels {

template <class T>
struct GatherStep {
  const std::int32_t* rows;
  const T* source;
  T missing;
  T* out;

  SWATHE_HOST_DEVICE void operator()(std::size_t i) const {
    out[i] = rows[i] < 0 ? missing : source[rows[i]];
  }
};

template <class T>
struct ClearStep {
  const std::uint8_t* mask;
  T* values;

  SWATHE_HOST_DEVICE void operator()(std::size_t i) const {
    values[i] = mask[i] != 0 ? values[i] : 0;
  }
};

struct FamiliarityStep {
  const float* quantiles;
  unsigned quantile_count;
  float unknown_beyond;
  const float* squared_distances;
  std::uint8_t* confidence;
  Label* labels;

  SWATHE_HOST_DEVICE void operator()(std::size_t i) const {
    const float distance = squared_distances[i];
    unsigned farther = 0;
    for (unsigned q = 0; q < quantile_count; ++q) farther += quantiles[q] >= distance ? 1 : 0;
    confidence[i] = static_cast<std::uint8_t>(100 * farther / quantile_count);
    if (distance > unknown_beyond) labels[i] = kUnknown;
  }
};

}  // namespace swathe::kernels
