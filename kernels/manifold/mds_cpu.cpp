#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/core/parallel.hpp"
#include "kernels/manifold/mds_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kMirrorTile = 16;
constexpr std::size_t kPanelColumns = 512;
constexpr std::size_t kStepRows = 4;

/// Adds a few rows' share to one panel of sums, which has a row for each vector.
void add_rows(MatrixView<const float> distances, ConstVectors in, std::size_t top, std::size_t left,
              MatrixView<double> sums) {
  const std::size_t width = std::min(kPanelColumns, distances.cols - left);
  const auto row_at = [&](std::size_t step) { return std::min(top + step, distances.rows - 1); };
  std::array<std::array<double, kPanelColumns>, kStepRows> squares;  // NOLINT(*-member-init)
  for (std::size_t step = 0; step < kStepRows; ++step) {
    const float* row = distances.row(row_at(step)) + left;
    for (std::size_t c = 0; c < width; ++c) squares[step][c] = double{row[c]} * row[c];
  }
  for (std::size_t vector = 0; vector < in.cols; ++vector) {
    std::array<double, kStepRows> factors{};
    for (std::size_t step = 0; step < kStepRows && top + step < in.rows; ++step) {
      factors[step] = in(top + step, vector);
    }
    double* totals = sums.row(vector);
    for (std::size_t c = 0; c < width; ++c) {
      double total = totals[c];
      for (std::size_t step = 0; step < kStepRows; ++step) {
        total = std::fma(squares[step][c], factors[step], total);
      }
      totals[c] = total;
    }
  }
}

}  // namespace

void symmetrise(OnCpu, Executor& exec, MatrixView<float> distances) {
  parallel_for(exec, divide_up(distances.rows, kMirrorTile), [&](std::size_t strip, std::size_t) {
    const std::size_t top = strip * kMirrorTile;
    const std::size_t bottom = std::min(top + kMirrorTile, distances.rows);
    for (std::size_t left = 0; left < bottom; left += kMirrorTile) {
      for (std::size_t a = top; a < bottom; ++a) {
        for (std::size_t b = left; b < std::min(left + kMirrorTile, a); ++b) {
          distances(a, b) = distances(b, a) = std::min(distances(a, b), distances(b, a));
        }
      }
    }
  });
}

void multiply_by_squares(OnCpu, Executor& exec, MatrixView<const float> distances, ConstVectors in,
                         Vectors out) {
  Matrix<double> panels(exec.threads() * in.cols, kPanelColumns);
  parallel_for(exec, divide_up(out.rows, kPanelColumns),
               [&](std::size_t panel, std::size_t thread) {
                 const std::size_t left = panel * kPanelColumns;
                 const MatrixView<double> sums = panels.view().slice(thread * in.cols, in.cols);
                 std::fill_n(sums.data, sums.size(), 0.0);
                 for (std::size_t top = 0; top < in.rows; top += kStepRows) {
                   add_rows(distances, in, top, left, sums);
                 }
                 for (std::size_t r = left; r < std::min(left + kPanelColumns, out.rows); ++r) {
                   for (std::size_t vector = 0; vector < in.cols; ++vector)
                     out(r, vector) = sums(vector, r - left);
                 }
               });
}

}  // namespace swathe::kernels
