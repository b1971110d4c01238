#include <algorithm>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/spectral/statistics_backends.hpp"

namespace swathe::kernels {

void add_moments(OnCpu, Executor& exec, const Differences& differences,
                 MatrixView<double> moments) {
  constexpr std::size_t kBatchRows = 256;
  const Borrowed<DifferenceRows> scratch(exec.scratch(), differences);
  const MatrixView<double> rows = scratch->rows;
  const std::size_t bands = differences.pixels.cols;
  parallel_for(exec, divide_up(rows.rows, kBatchRows), [&](std::size_t batch, std::size_t) {
    const std::size_t end = std::min((batch + 1) * kBatchRows, rows.rows);
    for (std::size_t r = batch * kBatchRows; r < end; ++r) {
      const float* pixel = differences.pixel(r);
      const float* base = differences.base(r);
      for (std::size_t band = 0; band < bands; ++band) {
        rows(r, band) = double{pixel[band]} - base[band];
      }
      rows(r, bands) = 1;
    }
  });
  add_outer_products(exec, rows, moments);
}

}  // namespace swathe::kernels
