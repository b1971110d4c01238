#include "firmware/wire/band_predictor.hpp"

#include <algorithm>
#include <cmath>

namespace swathe::firmware {
namespace {

constexpr std::size_t kOrder = 3;
/// The earlier bands, then the one to predict.
using Row = std::array<double, kOrder + 1>;

Row row_of(Levels levels, std::size_t band, std::size_t pixel) {
  const auto level = [&](std::size_t of) {
    return static_cast<double>(static_cast<std::int64_t>(levels(of, pixel)));
  };
  Row row{};
  for (std::size_t back = 0; back < std::min(kOrder, band); ++back)
    row[back] = level(band - 1 - back);
  row.back() = level(band);
  return row;
}

/// Gauss-Jordan. The ridge keeps every pivot positive, whatever bands are constant or repeated.
void solve(std::array<Row, kOrder>& equations) {
  for (std::size_t i = 0; i < kOrder; ++i) equations[i][i] += 1e-9 * equations[i][i] + 1e-3;
  for (std::size_t i = 0; i < kOrder; ++i) {
    const double pivot = equations[i][i];
    for (double& entry : equations[i]) entry /= pivot;
    for (std::size_t other = 0; other < kOrder; ++other) {
      const double factor = other == i ? 0 : equations[other][i];
      for (std::size_t c = 0; c <= kOrder; ++c) equations[other][c] -= factor * equations[i][c];
    }
  }
}

std::int64_t whole(double value) {
  return std::abs(value) < 0x1p62 ? std::llround(value) : 0;
}

}  // namespace

BandPredictor BandPredictor::fit(Levels levels, std::size_t band) {
  Row mean{};
  for (std::size_t pixel = 0; pixel < levels.cols; ++pixel) {
    const Row row = row_of(levels, band, pixel);
    for (std::size_t c = 0; c <= kOrder; ++c) mean[c] += row[c];
  }
  for (double& sum : mean) sum /= static_cast<double>(levels.cols);
  std::array<Row, kOrder> equations{};
  for (std::size_t pixel = 0; pixel < levels.cols; ++pixel) {
    const Row row = row_of(levels, band, pixel);
    for (std::size_t r = 0; r < kOrder; ++r) {
      for (std::size_t c = 0; c <= kOrder; ++c)
        equations[r][c] += (row[r] - mean[r]) * (row[c] - mean[c]);
    }
  }
  solve(equations);

  constexpr double kOne = 1U << kFractionBits;
  BandPredictor predictor;
  double offset = mean.back() + 0.5;  // The shift rounds down.
  for (std::size_t back = 0; back < kOrder; ++back) {
    predictor.weights[back] = whole(equations[back].back() * kOne);
    offset -= static_cast<double>(predictor.weights[back]) / kOne * mean[back];
  }
  predictor.offset = whole(offset);
  return predictor;
}

}  // namespace swathe::firmware
