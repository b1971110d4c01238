#pragma once

#include <cmath>
#include <cstddef>

#include "kernels/core/views.hpp"

/// The steps of Gram-Schmidt on the rows of a small matrix, for a team.
namespace swathe::kernels::gram_schmidt {

/// Writes the dot product of `vector` with each of the first `count` rows.
template <class Team>
SWATHE_HOST_DEVICE void dot_rows(const Team& team, MatrixView<double> rows, std::size_t count,
                                 const double* vector, double* dots) {
  team.template row_sums<double>(
      count, rows.cols,
      [&](std::size_t r, std::size_t c, double sum) {
        return std::fma(rows(r, c), vector[c], sum);
      },
      [&](std::size_t r, double sum) { dots[r] = sum; });
}

/// Takes from one row each of the rows before it, times its entry in `dots`.
template <class Team>
SWATHE_HOST_DEVICE void subtract_earlier(const Team& team, MatrixView<double> rows, std::size_t row,
                                         const double* dots) {
  team.template column_sums<double>(
      row, rows.cols,
      [&](std::size_t r, std::size_t c, double sum) { return std::fma(dots[r], rows(r, c), sum); },
      [&](std::size_t c, double sum) { rows(row, c) -= sum; });
}

/// A row without length becomes zeros.
template <class Team>
SWATHE_HOST_DEVICE void scale_to_unit(const Team& team, MatrixView<double> rows, std::size_t row,
                                      double squared_length) {
  const double factor = squared_length > 0 ? 1 / std::sqrt(squared_length) : 0;
  team.for_each(rows.cols, [&](std::size_t c) { rows(row, c) *= factor; });
}

}  // namespace swathe::kernels::gram_schmidt
