#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/views.hpp"

namespace swathe::kernels {

/// A dense row-major matrix in host memory.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t cols, T value = T{})
      : rows_(rows), cols_(cols), values_(rows * cols, value) {}
  explicit Matrix(MatrixView<const T> source)
      : rows_(source.rows), cols_(source.cols), values_(source.data, source.data + source.size()) {}

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  T* row(std::size_t r) { return values_.data() + r * cols_; }
  const T* row(std::size_t r) const { return values_.data() + r * cols_; }
  T& operator()(std::size_t r, std::size_t c) { return row(r)[c]; }
  const T& operator()(std::size_t r, std::size_t c) const { return row(r)[c]; }

  std::span<T> flat() { return values_; }
  std::span<const T> flat() const { return values_; }
  MatrixView<T> view() { return {values_.data(), rows_, cols_}; }
  MatrixView<const T> view() const { return {values_.data(), rows_, cols_}; }
  operator MatrixView<const T>() const { return view(); }

  bool operator==(const Matrix&) const = default;

 private:
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::vector<T> values_;
};

/// The given rows of `source`, in the given order.
inline Matrix<float> take_rows(MatrixView<const float> source, std::span<const std::int32_t> rows) {
  Matrix<float> taken(rows.size(), source.cols);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(source.row(rows[i]), source.cols, taken.row(i));
  }
  return taken;
}

}  // namespace swathe::kernels
