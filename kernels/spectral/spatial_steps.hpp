#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/spectral/spatial.hpp"

namespace swathe::kernels {

/// A step sums this many features of a pixel at once, as one vector on the CPU.
inline constexpr int kFeaturesAtOnce = 4;

struct WindowMeans {
  MatrixView<const float> pixels;
  const std::uint8_t* mask;
  int lines;
  int samples;
  MatrixView<float> out;

  SWATHE_HOST_DEVICE unsigned parts() const { return divide_up(pixels.cols, kFeaturesAtOnce); }

  /// Writes one part of the mean of a window, whose coordinates are clamped to the image.
  SWATHE_HOST_DEVICE void write(unsigned row, unsigned part, int top, int left, int bottom,
                                int right) const {
    const int first = static_cast<int>(part) * kFeaturesAtOnce;
    const int width = std::min(int{kFeaturesAtOnce}, static_cast<int>(pixels.cols) - first);
    float sums[kFeaturesAtOnce] = {};
    float count = 0;
    for (int line = top; line < bottom; ++line) {
      const int line_start = std::min(std::max(line, 0), lines - 1) * samples;
      for (int sample = left; sample < right; ++sample) {
        const int pixel = line_start + std::min(std::max(sample, 0), samples - 1);
        if (mask[pixel] == 0) continue;
        const float* values = pixels.row(pixel) + first;
        if (width == kFeaturesAtOnce) {
          for (int i = 0; i < kFeaturesAtOnce; ++i) sums[i] += values[i];
        } else {
          for (int i = 0; i < kFeaturesAtOnce; ++i) sums[i] += i < width ? values[i] : 0;
        }
        ++count;
      }
    }
    for (int i = 0; i < kFeaturesAtOnce; ++i) {
      if (i < width) out(row, first + i) = sums[i] / std::max(count, 1.0F);
    }
  }
};

struct SmoothStep {
  WindowMeans means;
  int radius;

  SWATHE_HOST_DEVICE void operator()(std::size_t item) const {
    const auto pixel = static_cast<int>(item / means.parts());
    const int line = pixel / means.samples;
    const int sample = pixel % means.samples;
    means.write(pixel, item % means.parts(), line - radius, sample - radius, line + radius + 1,
                sample + radius + 1);
  }
};

struct BinStep {
  WindowMeans means;
  int side;
  std::int32_t* rows;

  SWATHE_HOST_DEVICE void operator()(std::size_t item) const {
    const auto bin = static_cast<int>(item / means.parts());
    const auto across = static_cast<int>(divide_up(means.samples, side));
    const int top = bin / across * side;
    const int left = bin % across * side;
    const int bottom = std::min(top + side, means.lines);
    const int right = std::min(left + side, means.samples);
    means.write(bin, item % means.parts(), top, left, bottom, right);
    if (item % means.parts() != 0) return;
    for (int line = top; line < bottom; ++line) {
      for (int pixel = line * means.samples + left; pixel < line * means.samples + right; ++pixel) {
        rows[pixel] = means.mask[pixel] != 0 ? bin : -1;
      }
    }
  }
};

}  // namespace swathe::kernels
