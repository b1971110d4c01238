#include "tests/kernels/manifold/surfaces.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/algebra/dense.hpp"
#include "tests/support/samples.hpp"

namespace swathe::test {
namespace {

using kernels::Matrix;

Matrix<double> standardised(const Matrix<float>& points) {
  Matrix<double> result = kernels::leading_columns<double>(points, points.cols());
  for (std::size_t c = 0; c < result.cols(); ++c) {
    double mean = 0;
    for (std::size_t r = 0; r < result.rows(); ++r) mean += result(r, c);
    mean /= static_cast<double>(result.rows());
    for (std::size_t r = 0; r < result.rows(); ++r) result(r, c) -= mean;
  }
  const auto values = result.flat();
  const double norm =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  for (double& value : values) value /= norm;
  return result;
}

}  // namespace

RolledSheet rolled_sheet(std::size_t count, std::uint64_t seed) {
  RolledSheet sheet{Matrix<float>(count, 3), random_samples(count, 2, seed)};
  for (std::size_t i = 0; i < count; ++i) {
    const float angle = sheet.unrolled(i, 0) *= 4.5F;
    sheet.points(i, 0) = std::cos(angle);
    sheet.points(i, 1) = std::sin(angle);
    sheet.points(i, 2) = sheet.unrolled(i, 1) *= 2.5F;
  }
  return sheet;
}

Matrix<float> far_clusters(std::size_t count, std::size_t clusters, std::uint64_t seed) {
  Matrix<float> points = random_samples(count, 4, seed);
  for (std::size_t i = 0; i < count; ++i) points(i, 0) += 100.0F * static_cast<float>(i % clusters);
  return points;
}

double procrustes_disparity(const Matrix<float>& a, const Matrix<float>& b) {
  const Matrix<double> cross = kernels::transposed_product(standardised(a), standardised(b));
  const auto squares = kernels::symmetric_eigen(kernels::transposed_product(cross, cross));
  double singular_sum = 0;
  for (const double square : squares.values) singular_sum += std::sqrt(std::max(square, 0.0));
  return 1 - singular_sum * singular_sum;
}

testing::AssertionResult close_to(const Matrix<float>& actual, const Matrix<float>& expected,
                                  double tolerance) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    return testing::AssertionFailure() << "the shapes differ";
  }
  float largest = 0;
  for (const float value : expected.flat()) largest = std::max(largest, std::abs(value));
  for (std::size_t i = 0; i < expected.flat().size(); ++i) {
    if (std::abs(actual.flat()[i] - expected.flat()[i]) <= tolerance * largest) continue;
    return testing::AssertionFailure()
           << "entry " << i << " is " << actual.flat()[i] << ", not " << expected.flat()[i];
  }
  return testing::AssertionSuccess();
}

NearestAnchors::NearestAnchors(kernels::Executor& exec, const Matrix<float>& anchors,
                               const Matrix<float>& pixels, std::size_t k)
    : host_(kernels::nearest_neighbors(exec, anchors, pixels, k)),
      indices_(exec.allocate<std::int32_t>(pixels.rows(), k)),
      distances_(exec.allocate<float>(pixels.rows(), k)) {
  exec.copy(host_.indices.flat(), indices_.data());
  exec.copy(host_.squared_distances.flat(), distances_.data());
}

}  // namespace swathe::test
