#include "kernels/classify/discriminant.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {
namespace {

Matrix<double> group_means(MatrixView<const float> samples, std::span<const std::int32_t> groups) {
  Matrix<double> means(std::ranges::max(groups) + 1, samples.cols);
  std::vector<double> counts(means.rows());
  for (std::size_t row = 0; row < samples.rows; ++row) {
    const double count = ++counts[groups[row]];
    double* mean = means.row(groups[row]);
    for (std::size_t col = 0; col < samples.cols; ++col)
      mean[col] += (samples(row, col) - mean[col]) / count;
  }
  return means;
}

/// Of the samples about the means of their groups.
Matrix<double> scatter(MatrixView<const float> samples, std::span<const std::int32_t> groups) {
  const Matrix<double> means = group_means(samples, groups);
  Matrix<double> offsets(samples.rows, samples.cols);
  for (std::size_t row = 0; row < samples.rows; ++row) {
    for (std::size_t col = 0; col < samples.cols; ++col)
      offsets(row, col) = samples(row, col) - means(groups[row], col);
  }
  Matrix<double> sum = transposed_product(offsets, offsets);
  for (double& value : sum.flat()) value /= static_cast<double>(samples.rows);
  return sum;
}

double mean_variance(const Matrix<double>& covariance) {
  double sum = 0;
  for (std::size_t i = 0; i < covariance.rows(); ++i) sum += covariance(i, i);
  return sum / static_cast<double>(covariance.rows());
}

}  // namespace

Projection fit_discriminant(MatrixView<const float> samples, std::span<const std::int32_t> classes,
                            std::size_t dimensions, double shrinkage) {
  require_usable(samples);
  require(classes.size() == samples.rows && std::ranges::min(classes) >= 0,
          "each sample needs a class from 0");
  require(dimensions >= 1 && dimensions <= samples.cols, "the projection has ", dimensions,
          " dimensions; the limits are 1 and ", samples.cols);
  require(shrinkage >= 0 && shrinkage <= 1, "the shrinkage must be from 0 to 1");
  const std::vector<std::int32_t> one_group(samples.rows);
  const Matrix<double> total = scatter(samples, one_group);
  Matrix<double> within = scatter(samples, classes);
  // With one sample a class there is no spread within them, and this floor is all that is left.
  const double floor = mean_variance(total) > 0 ? 1e-6 * mean_variance(total) : 1;
  const double usual_variance = mean_variance(within);
  for (std::size_t i = 0; i < within.rows(); ++i) {
    // Few samples tell a feature's own variance only roughly, so the target lies between the two.
    const double target = std::sqrt(usual_variance * within(i, i));
    for (std::size_t j = 0; j < within.cols(); ++j) within(i, j) *= 1 - shrinkage;
    within(i, i) += shrinkage * target + floor;
  }

  const Matrix<double> whitening = inverse_cholesky(within);
  const EigenPairs axes = symmetric_eigen(transposed_product(whitening, product(total, whitening)));
  Matrix<double> weights = product(whitening, axes.vectors);
  fix_signs(weights.view());
  const Matrix<float> mean = leading_columns<float>(group_means(samples, one_group), samples.cols);
  return {{mean.flat().begin(), mean.flat().end()}, leading_columns<float>(weights, dimensions)};
}

}  // namespace swathe::kernels
