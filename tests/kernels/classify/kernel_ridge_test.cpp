#include "kernels/classify/kernel_ridge.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "kernels/classify/discriminant.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

Matrix<float> ridge_scores(Executor& exec, const KernelRidgeModel& model,
                           const Matrix<float>& queries) {
  const auto centres = exec.share(model.centres.view());
  const auto weights = exec.share(model.weights.view());
  const auto biases = exec.share(std::span(model.biases));
  const auto uploaded = exec.share(queries.view());
  const auto scores = exec.allocate<float>(queries.rows(), model.biases.size());
  const KernelRidgeView view{centres.view(), weights.view(), biases.flat(), model.gamma};
  exec.scratch().seal(kernel_ridge_scratch_bytes(exec, view));
  score_classes(exec, view, uploaded.view(), scores.view());
  return exec.download(scores.view());
}

std::vector<std::int32_t> classes_in_turn(std::size_t samples, std::int32_t classes) {
  std::vector<std::int32_t> all(samples);
  for (std::int32_t i = 0; i < std::ssize(all); ++i) all[i] = i % classes;
  return all;
}

SWATHE_BACKEND_SUITE(KernelRidge);

TEST_P(KernelRidge, scores_are_the_sums_of_kernels_and_the_same_on_any_back_end) {
  Executor plain({.backend = Backend::cpu, .threads = 1});
  for (const auto& [width, centres, classes] :
       {std::array<std::size_t, 3>{1, 1, 1}, {7, 33, 5}, {48, 130, 16}, {61, 70, 19}}) {
    const KernelRidgeModel model{
        test::random_samples(centres, width, 1), test::random_samples(centres, classes, 2),
        std::vector<float>(classes, 0.25F), 3.0F / static_cast<float>(width)};
    const Matrix<float> queries = test::random_samples(401, width, 3);
    const Matrix<float> scores = ridge_scores(exec(), model, queries);
    EXPECT_EQ(scores, ridge_scores(plain, model, queries));
    for (std::size_t q = 0; q < queries.rows(); q += 20) {
      for (std::size_t c = 0; c < classes; ++c) {
        double sum = model.biases[c];
        for (std::size_t i = 0; i < centres; ++i) {
          sum += model.weights(i, c) *
                 std::exp(-model.gamma *
                          test::squared_distance(queries.row(q), model.centres.row(i), width));
        }
        ASSERT_NEAR(scores(q, c), sum, 1e-4 * sum) << width;
      }
    }
  }
}

TEST_P(KernelRidge, with_every_sample_a_residual_is_the_ridge_times_its_weight) {
  const Matrix<float> samples = test::random_samples(60, 5, 1);
  const std::vector<std::int32_t> classes = classes_in_turn(60, 3);
  const KernelRidgeModel model =
      fit_kernel_ridge(exec(), samples, classes, samples, {.ridge = 0.1});
  const Matrix<float> scores = ridge_scores(exec(), model, samples);
  for (std::size_t row = 0; row < 60; ++row) {
    for (std::int32_t c = 0; c < 3; ++c)
      ASSERT_NEAR((classes[row] == c ? 1 : 0) - scores(row, c), 0.1 * model.weights(row, c), 1e-4);
  }
}

TEST_P(KernelRidge, a_few_centres_learn_a_ring_around_a_disc) {
  const Matrix<float> samples = test::random_samples(600, 2, 1, 2);
  const std::array<float, 2> middle{1, 1};
  std::vector<std::int32_t> classes(600);
  for (std::size_t row = 0; row < 600; ++row)
    classes[row] = test::squared_distance(samples.row(row), middle.data(), 2) < 0.5 ? 0 : 1;
  const KernelRidgeModel model =
      fit_kernel_ridge(exec(), samples, classes, test::random_samples(30, 2, 2, 2));
  const Matrix<float> scores = ridge_scores(exec(), model, samples);
  std::size_t right = 0;
  for (std::size_t row = 0; row < 600; ++row) right += scores(row, classes[row]) > 0.5 ? 1 : 0;
  EXPECT_GE(right, 580U);
}

TEST(Discriminant, finds_a_faint_difference_beside_loud_noise) {
  Matrix<float> samples = test::random_samples(400, 3, 1);
  const std::vector<std::int32_t> classes = classes_in_turn(400, 2);
  for (std::size_t row = 0; row < 400; ++row) {
    samples(row, 0) *= 100;
    samples(row, 2) += 3.0F * static_cast<float>(classes[row]);
  }
  const Projection axis = fit_discriminant(samples, classes, 1, 0);
  // A uniform spread of 1 has a deviation of 1 / sqrt(12), which whitening makes 1.
  EXPECT_NEAR(std::abs(axis.weights(2, 0)), std::sqrt(12), 0.3);
  EXPECT_NEAR(100 * axis.weights(0, 0), 0, 0.5);
}

TEST(Discriminant, is_finite_with_one_sample_a_class) {
  const Projection axes =
      fit_discriminant(test::random_samples(3, 8, 1), classes_in_turn(3, 3), 8, 0.7);
  for (const float weight : axes.weights.flat()) ASSERT_TRUE(std::isfinite(weight));
}

}  // namespace
}  // namespace swathe::kernels
