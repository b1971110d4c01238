#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/core/views.hpp"

/// Fits DANN's metric around one query, as a matrix M with distance = |M (x - query)|^2.
///
/// The metric is W^-1 B W^-1 + epsilon W^-1. With W = L L^T, the rows of L^-1 give the second term.
/// B is a sum of one outer product for each class, so the first term needs one row for each class.
namespace swathe::kernels::dann {

/// Rows of M are applied this many at a time, and are padded with zero rows to a multiple of it.
inline constexpr std::size_t kRowGroup = 4;

struct LocalClass {
  std::int32_t first_sample;
  std::int32_t members;
};

/// One team's memory. `within` must start as zeros.
struct Metric {
  MatrixView<float> within;     ///< The rows of M from L^-1: lower triangular.
  MatrixView<float> between;    ///< First the class means, then the rows of M made from them.
  MatrixView<float> residuals;  ///< Each neighbour less the mean of its class.
  MatrixView<float> factor;     ///< The upper triangle of W, then of L^T.
  float* spare;                 ///< A row.
  std::int32_t* class_of;       ///< For each neighbour.
  LocalClass* classes;
  std::int32_t* class_count;
};

struct Neighborhood {
  MatrixView<const float> samples;
  const Label* labels;
  const std::int32_t* members;  ///< Nearest first.
  std::size_t size;
};

SWATHE_HOST_DEVICE inline void find_classes(const Neighborhood& near, const Metric& metric) {
  std::int32_t count = 0;
  for (std::size_t i = 0; i < near.size; ++i) {
    const Label label = near.labels[near.members[i]];
    std::int32_t c = 0;
    while (c < count && near.labels[metric.classes[c].first_sample] != label) ++c;
    if (c == count) metric.classes[count++] = {near.members[i], 0};
    ++metric.classes[c].members;
    metric.class_of[i] = c;
  }
  *metric.class_count = count;
}

/// Fills `residuals`, and `between` with each class's mean less its first sample. Measuring from a
/// member makes the residuals of equal samples exactly zero.
template <class Team>
SWATHE_HOST_DEVICE void center_classes(const Team& team, const Neighborhood& near,
                                       const Metric& metric, std::size_t classes) {
  const std::size_t features = near.samples.cols;
  team.for_each(classes * features, [&](std::size_t i) { metric.between.data[i] = 0; });
  for (std::size_t i = 0; i < near.size; ++i) {
    const LocalClass own = metric.classes[metric.class_of[i]];
    const float share = 1.0F / static_cast<float>(own.members);
    const float* sample = near.samples.row(near.members[i]);
    const float* origin = near.samples.row(own.first_sample);
    float* residual = metric.residuals.row(i);
    float* mean = metric.between.row(metric.class_of[i]);
    team.for_each(features, [=](std::size_t j) {
      const float offset = sample[j] - origin[j];
      residual[j] = offset;
      mean[j] = std::fma(share, offset, mean[j]);
    });
  }
  for (std::size_t i = 0; i < near.size; ++i) {
    float* residual = metric.residuals.row(i);
    const float* mean = metric.between.row(metric.class_of[i]);
    team.for_each(features, [=](std::size_t j) { residual[j] -= mean[j]; });
  }
}

/// Turns the rows of `between` into those whose outer products add up to B, and returns the
/// largest magnitude among them.
template <class Team>
SWATHE_HOST_DEVICE float contrast_classes(const Team& team, const Neighborhood& near,
                                          const Metric& metric, std::size_t classes) {
  const auto share = [&](std::size_t c) {
    return static_cast<float>(metric.classes[c].members) / static_cast<float>(near.size);
  };
  team.for_each(near.samples.cols, [&](std::size_t j) {
    float center = 0;
    for (std::size_t c = 0; c < classes; ++c) {
      metric.between(c, j) +=
          near.samples(metric.classes[c].first_sample, j) - near.samples(near.members[0], j);
      center = std::fma(share(c), metric.between(c, j), center);
    }
    for (std::size_t c = 0; c < classes; ++c) {
      metric.between(c, j) = std::sqrt(share(c)) * (metric.between(c, j) - center);
    }
  });
  float largest = 0;
  for (std::size_t i = 0; i < classes * near.samples.cols; ++i) {
    const float magnitude = std::fabs(metric.between.data[i]);
    if (magnitude > largest) largest = magnitude;
  }
  return largest;
}

/// Fills `factor` with W times the neighbourhood's size, and returns its mean diagonal.
template <class Team>
SWATHE_HOST_DEVICE float scatter_within(const Team& team, const Metric& metric) {
  const MatrixView<float> residuals = metric.residuals;
  const MatrixView<float> factor = metric.factor;
  float trace = 0;
  for (std::size_t i = 0; i < factor.rows; ++i) {
    const std::size_t first = i / 8 * 8;  // Whole vectors cost less than a ragged start.
    team.template column_sums<float>(
        residuals.rows, factor.cols - first,
        [=](std::size_t k, std::size_t j, float sum) {
          return std::fma(residuals(k, i), residuals(k, first + j), sum);
        },
        [=](std::size_t j, float sum) { factor(i, first + j) = sum; });
    trace += factor(i, i);
  }
  return trace / static_cast<float>(factor.rows);
}

/// Factors `scale` * `factor` plus the ridge as L L^T, row by row, and leaves L^-1 in `within`.
template <class Team>
SWATHE_HOST_DEVICE void invert_factor(const Team& team, const Metric& metric, float scale) {
  constexpr float kRidge = 1e-3F;
  const MatrixView<float> factor = metric.factor;
  const MatrixView<float> inverse = metric.within;
  for (std::size_t i = 0; i < factor.rows; ++i) {
    float* row = &factor(i, i);
    team.template column_sums<float>(
        i, factor.cols - i,
        [=](std::size_t k, std::size_t j, float sum) {
          return std::fma(factor(k, i), factor(k, i + j), sum);
        },
        [=](std::size_t j, float sum) { row[j] = std::fma(scale, row[j], -sum); });
    // No exact pivot is under the ridge, so only rounding is cut off here.
    const float reciprocal = 1 / std::sqrt((row[0] > 0 ? row[0] : 0) + kRidge);
    team.for_each(factor.cols - i, [=](std::size_t j) { row[j] *= reciprocal; });
    team.template column_sums<float>(
        i, i + 1,
        [=](std::size_t k, std::size_t j, float sum) {
          return std::fma(factor(k, i), inverse(k, j), sum);
        },
        [=](std::size_t j, float sum) { inverse(i, j) = j == i ? reciprocal : -sum * reciprocal; });
  }
}

/// Replaces `row` by `weight` * W^-1 `row` / `largest`.
template <class Team>
SWATHE_HOST_DEVICE void solve_row(const Team& team, const Metric& metric, float* row, float largest,
                                  float weight) {
  const MatrixView<float> inverse = metric.within;
  float* halfway = metric.spare;
  team.for_each(inverse.cols, [=](std::size_t j) { row[j] /= largest; });
  team.for_each(inverse.cols, [=](std::size_t i) {
    float sum = 0;
    for (std::size_t j = 0; j <= i; ++j) sum = std::fma(inverse(i, j), row[j], sum);
    halfway[i] = sum;
  });
  team.template column_sums<float>(
      inverse.cols, inverse.cols,
      [=](std::size_t i, std::size_t j, float sum) {
        return std::fma(halfway[i], inverse(i, j), sum);
      },
      [=](std::size_t j, float sum) { row[j] = weight * sum; });
}

/// Returns how many rows of `between` are part of M.
template <class Team>
SWATHE_HOST_DEVICE std::size_t fit_metric(const Team& team, const Neighborhood& near, float epsilon,
                                          const Metric& metric) {
  team.once([&] { find_classes(near, metric); });
  const std::size_t classes = *metric.class_count;
  center_classes(team, near, metric, classes);
  const float largest = contrast_classes(team, near, metric, classes);
  const float scatter = scatter_within(team, metric);

  // Where the classes have no spread, the ridge alone is left, and that is the Euclidean metric.
  const bool adaptive = scatter >= 1e-37F;
  invert_factor(team, metric, adaptive ? 1 / scatter : 0);
  const std::size_t rows = adaptive && largest > 0 ? classes : 0;

  // Only the order of distances matters. This scale keeps those of near samples close to 1, and
  // every product finite, for any usable values.
  const float deviation = std::sqrt(scatter / static_cast<float>(near.size));
  const float stretch = adaptive ? std::sqrt(epsilon) * deviation : largest + 1;
  const float heavier = std::fmax(stretch, largest);
  const float unit = adaptive ? std::fmax(std::fmax(deviation, largest), 1e-15F) : 1;
  for (std::size_t c = 0; c < rows; ++c) {
    solve_row(team, metric, metric.between.row(c), largest, largest / heavier / unit);
  }
  const float weight = stretch / heavier / unit;
  team.for_each(metric.within.size(), [&](std::size_t i) { metric.within.data[i] *= weight; });

  const std::size_t padded = round_up(rows, kRowGroup);
  float* padding = metric.between.row(rows);
  team.for_each((padded - rows) * metric.between.cols, [=](std::size_t i) { padding[i] = 0; });
  return padded;
}

}  // namespace swathe::kernels::dann
