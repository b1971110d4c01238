#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/executor.hpp"

/// Means over neighbouring pixels, as primitives without scratch. Masked pixels take no part.
namespace swathe::kernels {

/// The mean of the square of side 2 * radius + 1 around each pixel, clamped at the image's edge.
void smooth(Executor& exec, const ImageView& image, std::size_t radius, MatrixView<float> out);

/// Groups of pixels, each standing in for its members.
struct Pooled {
  MatrixView<float> means;
  std::span<std::int32_t> rows;  ///< Each pixel's row of the means; negative where it is masked.
};

inline std::size_t bin_count(std::size_t lines, std::size_t samples, std::size_t side) {
  return divide_up(lines, side) * divide_up(samples, side);
}

/// Pools squares of `side` pixels, in raster order. One without data gets zeros.
void bin_pixels(Executor& exec, const ImageView& image, std::size_t side, Pooled pooled);

}  // namespace swathe::kernels
