#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/matrix.hpp"

namespace swathe::test {

/// Seeded values from 0 up to `range`.
kernels::Matrix<float> random_samples(std::size_t rows, std::size_t cols, std::uint64_t seed,
                                      float range = 1);

/// Seeded whole numbers below `range`. Their distances are exact, and a small range gives ties.
kernels::Matrix<float> whole_samples(std::size_t rows, std::size_t cols, std::uint64_t seed,
                                     float range);

double squared_distance(const float* a, const float* b, std::size_t features);

}  // namespace swathe::test
