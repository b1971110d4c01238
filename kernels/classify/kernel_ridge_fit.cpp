#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/algebra/dense.hpp"
#include "kernels/classify/kernel_ridge.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kSamplesAtOnce = 256;
/// Centres that nearly coincide would otherwise get huge opposing weights, which float cannot sum.
constexpr double kJitter = 1e-5;

double squared_distance(const float* a, const float* b, std::size_t width) {
  double sum = 0;
  for (std::size_t i = 0; i < width; ++i) sum += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  return sum;
}

/// Among the pairs of an even share of the samples that differ. 1 if none do.
double median_squared_distance(MatrixView<const float> samples) {
  const std::size_t count = std::min(samples.rows, kSamplesAtOnce);
  const auto row = [&](std::size_t i) { return samples.row(i * samples.rows / count); };
  std::vector<double> distances;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j)
      distances.push_back(squared_distance(row(i), row(j), samples.cols));
  }
  std::erase(distances, 0);
  if (distances.empty()) return 1;
  const auto middle = distances.begin() + std::ssize(distances) / 2;
  std::ranges::nth_element(distances, middle);
  return *middle;
}

/// A row for each of `rows`, and a column for each centre.
Matrix<double> kernel_matrix(const Executor& exec, MatrixView<const float> rows,
                             const KernelRidgeModel& model) {
  const Matrix<float>& centres = model.centres;
  Matrix<double> by_feature(centres.cols(), centres.rows());
  for (std::size_t c = 0; c < centres.rows(); ++c) {
    for (std::size_t col = 0; col < centres.cols(); ++col) by_feature(col, c) = centres(c, col);
  }
  Matrix<double> values(rows.rows, centres.rows());
  parallel_for(exec, rows.rows, [&](std::size_t row, std::size_t) {
    const std::span<double> sums(values.row(row), values.cols());
    for (std::size_t col = 0; col < rows.cols; ++col) {
      const double own = rows(row, col);
      const double* others = by_feature.row(col);
      for (std::size_t c = 0; c < sums.size(); ++c)
        sums[c] += (own - others[c]) * (own - others[c]);
    }
    for (double& sum : sums) sum = std::exp(std::max(-model.gamma * sum, -40.0));
  });
  return values;
}

Matrix<double> targets_of(std::span<const std::int32_t> classes, std::span<const float> biases) {
  Matrix<double> targets(classes.size(), biases.size());
  for (std::size_t row = 0; row < classes.size(); ++row) {
    for (std::size_t c = 0; c < biases.size(); ++c) targets(row, c) = -biases[c];
    targets(row, classes[row]) += 1;
  }
  return targets;
}

}  // namespace

KernelRidgeModel fit_kernel_ridge(const Executor& exec, MatrixView<const float> samples,
                                  std::span<const std::int32_t> classes, Matrix<float> centres,
                                  KernelRidgeParams params) {
  require_usable(samples);
  require_usable(centres);
  require(classes.size() == samples.rows && std::ranges::min(classes) >= 0 &&
              centres.cols() == samples.cols,
          "each sample needs a class from 0, and as many features as the centres");
  require(params.ridge > 0 && params.sharpness > 0, "the ridge and the sharpness must be above 0");
  const std::size_t count = centres.rows();
  exec.require_memory(8.0 * static_cast<double>(count) * static_cast<double>(count),
                      join_text("a kernel ridge with ", count, " centres"), "use fewer centres");
  KernelRidgeModel model{std::move(centres), {}, std::vector<float>(std::ranges::max(classes) + 1)};
  for (const std::int32_t own : classes) ++model.biases[own];
  for (float& bias : model.biases) bias /= static_cast<float>(samples.rows);
  model.gamma = static_cast<float>(params.sharpness / median_squared_distance(samples));

  const bool is_exact = std::ranges::equal(samples.flat(), model.centres.flat());
  Matrix<double> system = kernel_matrix(exec, model.centres, model);
  Matrix<double> right(count, model.biases.size());
  if (is_exact) {
    right = targets_of(classes, model.biases);
  } else {
    for (double& value : system.flat()) value *= params.ridge;
    for (std::size_t first = 0; first < samples.rows; first += kSamplesAtOnce) {
      const std::size_t rows = std::min(kSamplesAtOnce, samples.rows - first);
      const Matrix<double> kernels = kernel_matrix(exec, samples.slice(first, rows), model);
      add_outer_products(exec, kernels, system.view());
      const Matrix<double> part =
          transposed_product(kernels, targets_of(classes.subspan(first, rows), model.biases));
      std::ranges::transform(right.flat(), part.flat(), right.flat().begin(), std::plus());
    }
  }
  for (std::size_t i = 0; i < count; ++i) system(i, i) += is_exact ? params.ridge : kJitter;
  solve_in_place(system.view(), right.view());
  model.weights = leading_columns<float>(right, right.cols());
  return model;
}

}  // namespace swathe::kernels
