#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime.h>

#include "kernels/core/views.hpp"

namespace swathe::kernels::cuda {

/// Reads a matrix four values at a time, as one vector where its rows allow. Zeros pad the rows.
class Fours {
 public:
  explicit Fours(MatrixView<const float> matrix)
      : data_(matrix.data),
        cols_(static_cast<int>(matrix.cols)),
        aligned_(cols_ % 4 == 0 && reinterpret_cast<std::uintptr_t>(data_) % sizeof(float4) == 0) {}

  /// Calls `use(read)`, where `read(row, col)` takes a multiple of 4. One branch around many loads
  /// lets them all be on their way together.
  template <class Use>
  __device__ void with_reader(const Use& use) const {
    if (aligned_) {
      use([&](std::size_t row, int col) {
        return col < cols_ ? __ldg(reinterpret_cast<const float4*>(data_ + row * cols_ + col))
                           : float4{};
      });
    } else {
      use([&](std::size_t row, int col) {
        const auto at = [&](int i) { return i < cols_ ? __ldg(data_ + row * cols_ + i) : 0.0F; };
        return float4{at(col), at(col + 1), at(col + 2), at(col + 3)};
      });
    }
  }

  template <int kCount>
  __device__ void load(std::size_t row, int first_col, int step, float4 (&out)[kCount]) const {
    with_reader([&](const auto& read) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) out[i] = read(row, first_col + i * step);
    });
  }

 private:
  const float* data_;
  int cols_;
  bool aligned_;
};

}  // namespace swathe::kernels::cuda
