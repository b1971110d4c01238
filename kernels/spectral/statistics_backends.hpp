#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/dispatch.hpp"

namespace swathe::kernels {

/// A row for each chosen pixel: its difference from a base, then a 1. The sum of the rows' outer
/// products so holds their plain sum and their count too.
struct Differences {
  MatrixView<const float> pixels;
  std::span<const std::int32_t> chosen;
  std::span<const float> origin;  ///< The base; if empty, each pixel's predecessor is.

  SWATHE_HOST_DEVICE const float* pixel(std::size_t row) const { return pixels.row(chosen[row]); }
  SWATHE_HOST_DEVICE const float* base(std::size_t row) const {
    return origin.empty() ? pixel(row) - pixels.cols : origin.data();
  }
};

struct DifferenceRows {
  MatrixView<double> rows;

  DifferenceRows(BumpAllocator& allocator, const Differences& differences)
      : rows(allocator.take<double>(differences.chosen.size(), differences.pixels.cols + 1)) {}
};

/// Adds the rows' outer products to the lower triangle of `moments`.
void add_moments(OnCpu, Executor& exec, const Differences& differences, MatrixView<double> moments);
void add_moments(OnCuda, Executor& exec, const Differences& differences,
                 MatrixView<double> moments);

}  // namespace swathe::kernels
