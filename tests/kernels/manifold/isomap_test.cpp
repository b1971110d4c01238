#include "kernels/manifold/isomap.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/manifold/mds.hpp"
#include "tests/kernels/manifold/surfaces.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

/// Runs the primitive on no more scratch than it declares.
Matrix<float> projected(Executor& exec, const IsomapModel& model,
                        const test::NearestAnchors& near) {
  const auto geodesics = exec.share(model.geodesics.view());
  const auto means = exec.share(std::span(model.mean_squared_geodesic));
  const auto inverse = exec.share(model.pseudo_inverse.view());
  const auto out = exec.allocate<float>(near.view().indices.rows, inverse.view().cols);
  exec.scratch().seal(isomap_scratch_bytes(exec, means.size(), out.view().cols));
  project_isomap(exec, {geodesics.view(), means.flat(), inverse.view()}, near.view(), out.view());
  exec.scratch().unseal();
  return exec.download(out.view());
}

Matrix<float> naive_projection(const IsomapModel& model, const Neighbors& nearest) {
  Matrix<float> out(nearest.indices.rows(), model.pseudo_inverse.cols());
  for (std::size_t pixel = 0; pixel < out.rows(); ++pixel) {
    for (std::size_t landmark = 0; landmark < model.geodesics.cols(); ++landmark) {
      float path = std::numeric_limits<float>::infinity();
      for (std::size_t rank = 0; rank < nearest.indices.cols(); ++rank) {
        path = std::min(path, std::sqrt(nearest.squared_distances(pixel, rank)) +
                                  model.geodesics(nearest.indices(pixel, rank), landmark));
      }
      const float offset = std::fma(path, path, -model.mean_squared_geodesic[landmark]);
      for (std::size_t d = 0; d < out.cols(); ++d) {
        out(pixel, d) = std::fma(offset, -0.5F * model.pseudo_inverse(landmark, d), out(pixel, d));
      }
    }
  }
  return out;
}

SWATHE_BACKEND_SUITE(Isomap);

TEST_P(Isomap, projection_equals_a_naive_one_to_the_bit) {
  const Matrix<float> anchors = test::random_samples(53, 3, 1);
  using Shape = std::array<std::size_t, 4>;
  for (const auto& [pixels, k, landmarks, dimensions] :
       {Shape{1, 1, 1, 1}, Shape{531, 12, 128, 16}, Shape{33, 40, 77, 3}, Shape{70, 5, 300, 37},
        Shape{9, 33, 601, 18}}) {
    const Matrix<float> means = test::random_samples(landmarks, 1, 2);
    const IsomapModel model{test::random_samples(53, landmarks, 3),
                            {means.flat().begin(), means.flat().end()},
                            test::random_samples(landmarks, dimensions, 4),
                            {}};
    const test::NearestAnchors near(exec(), anchors, test::random_samples(pixels, 3, 5), k);
    EXPECT_TRUE(
        test::close_to(projected(exec(), model, near), naive_projection(model, near.host()), 0))
        << landmarks << " landmarks";
  }
}

TEST_P(Isomap, landmarks_unroll_a_sheet_and_new_points_land_on_it) {
  const test::RolledSheet sheet = test::rolled_sheet(900, 1);
  const IsomapModel model =
      fit_landmark_isomap(exec(), sheet.points, {.dimensions = 2, .landmarks = 40});
  EXPECT_LT(test::procrustes_disparity(model.coordinates, sheet.unrolled), 0.003);
  EXPECT_TRUE(warnings().empty());

  const test::NearestAnchors selves(exec(), sheet.points, sheet.points, 12);
  EXPECT_TRUE(test::close_to(projected(exec(), model, selves), model.coordinates, 1e-4));
  const test::RolledSheet other = test::rolled_sheet(200, 2);
  const test::NearestAnchors near(exec(), sheet.points, other.points, 12);
  EXPECT_LT(test::procrustes_disparity(projected(exec(), model, near), other.unrolled), 0.003);
}

TEST_P(Isomap, the_exact_form_equals_dense_scaling_of_every_geodesic) {
  const Matrix<float> points = test::random_samples(131, 7, 6);
  const IsomapModel model = fit_isomap(exec(), points, {.neighbors = 6, .dimensions = 5});
  const EigenPairs scaling = classical_mds(model.geodesics, 5);
  Matrix<float> expected(131, 5);
  for (std::size_t i = 0; i < expected.flat().size(); ++i) {
    expected.flat()[i] =
        static_cast<float>(scaling.vectors.flat()[i] * std::sqrt(scaling.values[i % 5]));
  }
  EXPECT_TRUE(test::close_to(model.coordinates, expected, 1e-3));
  EXPECT_TRUE(test::close_to(isomap_coordinates(exec(), points, {6, 5}), expected, 1e-3));
  const test::NearestAnchors selves(exec(), points, points, 6);
  EXPECT_TRUE(test::close_to(projected(exec(), model, selves), expected, 1e-3));
}

TEST_P(Isomap, a_landmark_model_is_the_same_on_any_back_end_and_thread_count) {
  const Matrix<float> points = test::random_samples(700, 6, 3);
  Executor other({.backend = Backend::cpu, .threads = 3});
  const IsomapModel model = fit_landmark_isomap(exec(), points, {});
  const IsomapModel expected = fit_landmark_isomap(other, points, {});
  EXPECT_TRUE(test::close_to(model.geodesics, expected.geodesics, 0));
  EXPECT_TRUE(test::close_to(model.coordinates, expected.coordinates, 0));
}

TEST_P(Isomap, dimensions_that_the_points_do_not_fill_are_zero) {
  Matrix<float> line(60, 1);
  Matrix<float> expected(60, 3);
  for (std::size_t i = 0; i < 60; ++i) {
    line(i, 0) = static_cast<float>(i);
    expected(i, 0) = std::abs(line(i, 0) - 29.5F);
  }
  Matrix<float> coordinates = fit_landmark_isomap(exec(), line, {.dimensions = 3}).coordinates;
  for (float& value : coordinates.flat()) value = std::abs(value);
  EXPECT_TRUE(test::close_to(coordinates, expected, 1e-5));
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_NE(warnings()[0].find("only 1 of the 3"), std::string::npos);
}

TEST_P(Isomap, constant_points_all_lie_at_zero) {
  const IsomapModel model = fit_landmark_isomap(exec(), Matrix<float>(50, 4, 7), {});
  EXPECT_EQ(model.geodesics.cols(), 1);
  EXPECT_TRUE(test::close_to(model.coordinates, Matrix<float>(50, 16), 0));
}

TEST_P(Isomap, refuses_too_few_landmarks) {
  const Matrix<float> points = test::random_samples(50, 4, 1);
  EXPECT_TRUE(test::refuses([&] { fit_landmark_isomap(exec(), points, {.landmarks = 31}); },
                            {"landmarks is 31", "at least 32"}));
}

}  // namespace
}  // namespace swathe::kernels
