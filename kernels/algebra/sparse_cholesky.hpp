#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

struct SparseEntry {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double value = 0;
};

/// The Cholesky factor of A^T * A + shift * I, for a sparse square matrix A in host memory.
class SparseCholesky {
 public:
  /// A factor this full takes many minutes to find.
  static constexpr std::size_t kMostEntries = std::size_t{1} << 28U;

  /// How to refuse: "`job` needs ...; `advice`".
  struct Refusal {
    std::string_view job;
    std::string_view advice;
  };

  /// Counts the factor's entries first, and refuses if they are too many.
  SparseCholesky(const Executor& exec, std::size_t order, std::span<const SparseEntry> entries,
                 double shift, Refusal refusal);
  ~SparseCholesky();
  SparseCholesky(const SparseCholesky&) = delete;
  SparseCholesky& operator=(const SparseCholesky&) = delete;

  /// Solves (A^T * A + shift * I) * out = in.
  void solve(const Executor& exec, MatrixView<const double> in, MatrixView<double> out) const;

 private:
  struct Factor;
  std::unique_ptr<Factor> factor_;
};

}  // namespace swathe::kernels
