#pragma once

#include <cmath>

#include "kernels/core/portable.hpp"
#include "kernels/segment/rhseg.hpp"

/// A pair's cost is its dissimilarity, or the square of it where that saves a root.
namespace swathe::kernels {

/// Costs are capped here, which leaves room to multiply them by a region's size.
inline constexpr float kLargestCost = 1e28F;

SWATHE_HOST_DEVICE inline bool cost_is_squared(Criterion criterion) {
  return criterion == Criterion::bsmse || criterion == Criterion::norm2;
}

SWATHE_HOST_DEVICE inline float capped(float cost) {
  if (cost <= 0) return 0;
  return cost < kLargestCost ? cost : kLargestCost;
}

/// From the chords between the unit vectors, which stays accurate where the cosine rounds to 1.
SWATHE_HOST_DEVICE inline double spectral_angle(const float* a, const float* b, int bands) {
  double a_squared = 0;
  double b_squared = 0;
  for (int i = 0; i < bands; ++i) {
    a_squared += double{a[i]} * a[i];
    b_squared += double{b[i]} * b[i];
  }
  const double a_scale = a_squared > 0 ? 1 / std::sqrt(a_squared) : 0;
  const double b_scale = b_squared > 0 ? 1 / std::sqrt(b_squared) : 0;
  double apart = 0;
  double together = 0;
  for (int i = 0; i < bands; ++i) {
    const double x = a[i] * a_scale;
    const double y = b[i] * b_scale;
    apart += (x - y) * (x - y);
    together += (x + y) * (x + y);
  }
  return 2 * std::atan2(std::sqrt(apart), std::sqrt(together));
}

SWATHE_HOST_DEVICE inline double information_divergence(const float* a, const float* b, int bands) {
  constexpr double kLeastShare = 1e-9;  // Keeps the logarithm finite at a band of 0.
  const auto positive = [](float value) { return value > 0 ? double{value} : 0.0; };
  double a_sum = 0;
  double b_sum = 0;
  for (int i = 0; i < bands; ++i) {
    a_sum += positive(a[i]);
    b_sum += positive(b[i]);
  }
  const double a_scale = a_sum > 0 ? 1 / a_sum : 0;
  const double b_scale = b_sum > 0 ? 1 / b_sum : 0;
  double divergence = 0;
  for (int i = 0; i < bands; ++i) {
    const double p = positive(a[i]) * a_scale + kLeastShare;
    const double q = positive(b[i]) * b_scale + kLeastShare;
    divergence += (p - q) * std::log(p / q);
  }
  return divergence;
}

/// The cost under the criteria that are not squared.
SWATHE_HOST_DEVICE inline float plain_cost(Criterion criterion, const float* a, const float* b,
                                           int bands) {
  if (criterion == Criterion::angle) return static_cast<float>(spectral_angle(a, b, bands));
  if (criterion == Criterion::divergence)
    return static_cast<float>(information_divergence(a, b, bands));
  float sum = 0;
  float largest = 0;
  for (int i = 0; i < bands; ++i) {
    const float difference = std::fabs(a[i] - b[i]);
    sum += difference;
    largest = difference > largest ? difference : largest;
  }
  return criterion == Criterion::norm1 ? sum : largest;
}

/// The bsmse cost is Ward's distance, so that of i and j together against k follows from the three
/// old costs and the sizes, with no pass over the bands (Lance and Williams).
SWATHE_HOST_DEVICE inline float merged_ward_cost(float ik, float jk, float ij, float i_size,
                                                 float j_size, float k_size) {
  return capped(((i_size + k_size) * ik + (j_size + k_size) * jk - k_size * ij) /
                (i_size + j_size + k_size));
}

}  // namespace swathe::kernels
