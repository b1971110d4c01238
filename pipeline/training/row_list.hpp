#pragma once

#include <cstddef>
#include <vector>

#include "kernels/core/matrix.hpp"

namespace swathe::pipeline {

/// Collects rows of one width, where their number is not known beforehand.
class RowList {
 public:
  void add(kernels::MatrixView<const float> rows) {
    values_.insert(values_.end(), rows.data, rows.data + rows.size());
    if (rows.rows > 0) width_ = rows.cols;
  }
  void add(const kernels::Matrix<float>& source, std::size_t row) {
    add(source.view().slice(row, 1));
  }

  kernels::MatrixView<const float> view() const {
    return {values_.data(), values_.size() / width_, width_};
  }
  kernels::Matrix<float> matrix() const { return kernels::Matrix<float>(view()); }

 private:
  std::vector<float> values_;
  std::size_t width_ = 1;
};

}  // namespace swathe::pipeline
