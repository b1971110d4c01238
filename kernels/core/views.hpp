#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/portable.hpp"

namespace swathe::kernels {

/// A class or region number, from 1.
using Label = std::uint16_t;
inline constexpr Label kNoData = 0;
inline constexpr Label kUnknown = 65535;

/// Values beyond this magnitude count as no data, like NaN: their squares would overflow.
inline constexpr float kLargestValue = 1e15F;

SWATHE_HOST_DEVICE constexpr bool is_usable(float value) {
  return value >= -kLargestValue && value <= kLargestValue;
}

/// A dense row-major matrix that someone else owns. Samples are rows and features are columns.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;

  SWATHE_HOST_DEVICE std::size_t size() const { return rows * cols; }
  SWATHE_HOST_DEVICE T* row(std::size_t r) const { return data + r * cols; }
  SWATHE_HOST_DEVICE T& operator()(std::size_t r, std::size_t c) const { return row(r)[c]; }

  std::span<T> flat() const { return {data, size()}; }
  MatrixView slice(std::size_t first_row, std::size_t count) const {
    return {row(first_row), count, cols};
  }

  template <std::same_as<const T> Const>
  SWATHE_HOST_DEVICE operator MatrixView<Const>() const {
    return {data, rows, cols};
  }
};

/// Pixels in raster order: the row of `pixels` is line * samples + sample.
struct ImageView {
  MatrixView<const float> pixels;
  std::size_t lines = 0;
  std::size_t samples = 0;
  std::span<const std::uint8_t> mask;  ///< One per pixel; 0 marks no data.
};

}  // namespace swathe::kernels
