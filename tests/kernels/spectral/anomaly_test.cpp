#include "kernels/spectral/anomaly.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/algebra/dense.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

BandStatistics statistics_without_noise(Executor& exec, const Matrix<float>& pixels) {
  return band_statistics(exec, {pixels, 1, pixels.rows(), {}}, Noise::skip);
}

std::vector<float> own_scores(Executor& exec, const Matrix<float>& pixels) {
  return rx_scores(exec, fit_rx(exec, statistics_without_noise(exec, pixels)), pixels);
}

double naive_score(const BandStatistics& statistics, const EigenPairs& axes, const float* pixel) {
  double score = 0;
  for (std::size_t axis = 0; axis < axes.values.size(); ++axis) {
    double along = 0;
    for (std::size_t band = 0; band < axes.values.size(); ++band) {
      along += (pixel[band] - statistics.mean[band]) * axes.vectors(band, axis);
    }
    score += along * along / axes.values[axis];
  }
  return score;
}

SWATHE_BACKEND_SUITE(Rx);

TEST_P(Rx, is_the_squared_mahalanobis_distance) {
  for (const std::size_t bands : {1, 7, 32, 67}) {
    const Matrix<float> pixels = test::random_samples(401, bands, bands, 100);
    const BandStatistics statistics = statistics_without_noise(exec(), pixels);
    const EigenPairs axes = symmetric_eigen(statistics.covariance);
    const std::vector<float> scores = own_scores(exec(), pixels);
    for (std::size_t p = 0; p < pixels.rows(); ++p) {
      ASSERT_NEAR(scores[p], naive_score(statistics, axes, pixels.row(p)), 1e-3) << bands;
    }
  }
}

TEST_P(Rx, keeps_to_its_scratch_and_is_the_same_on_any_back_end) {
  Executor other({.backend = Backend::cpu, .threads = 3});
  for (const std::size_t bands : {45, 2000}) {
    const Matrix<float> pixels = test::random_samples(bands == 45 ? 1001 : 3, bands, 1);
    Projection background{std::vector<float>(bands, 0.5F), test::random_samples(bands, bands, 2)};
    for (std::size_t band = 0; band < bands; ++band)
      std::fill_n(background.weights.row(band), band, 0.0F);
    exec().scratch().seal(rx_scratch_bytes(exec(), bands));
    EXPECT_EQ(rx_scores(exec(), background, pixels), rx_scores(other, background, pixels));
  }
}

TEST_P(Rx, finds_a_target_among_constant_and_repeated_bands_and_no_data) {
  Matrix<float> pixels = test::random_samples(500, 5, 1);
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    pixels(p, 0) = 3;
    pixels(p, 2) = pixels(p, 1);
  }
  pixels(77, 4) = 5;
  pixels(9, 3) = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> scores = own_scores(exec(), pixels);
  EXPECT_EQ(std::ranges::max_element(scores) - scores.begin(), 77);
  EXPECT_EQ(scores[9], 0);
  EXPECT_TRUE(std::ranges::all_of(scores, is_usable));
}

TEST_P(Rx, scores_do_not_depend_on_the_scale_of_any_band) {
  Matrix<float> pixels = test::random_samples(500, 6, 1);
  pixels(77, 5) = 20;
  const std::vector<float> even = own_scores(exec(), pixels);
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    pixels(p, 0) *= 1e4F;
    pixels(p, 5) *= 1e-4F;
  }
  const std::vector<float> scaled = own_scores(exec(), pixels);
  for (std::size_t p = 0; p < pixels.rows(); ++p) ASSERT_NEAR(scaled[p], even[p], 1e-3 * even[p]);
}

TEST_P(Rx, a_constant_background_scores_zero_and_strangers_stay_finite) {
  const Matrix<float> pixel(1, 4, 2.5F);
  const Projection background = fit_rx(exec(), statistics_without_noise(exec(), pixel));
  EXPECT_EQ(warnings().size(), 1);
  EXPECT_EQ(rx_scores(exec(), background, pixel)[0], 0);
  EXPECT_EQ(rx_scores(exec(), background, Matrix<float>(1, 4, kLargestValue))[0],
            std::numeric_limits<float>::max());
}

SWATHE_BACKEND_SUITE(RxReference);

TEST_P(RxReference, finds_the_aircraft_at_san_diego) {
  SWATHE_NEED_DATA();
  const std::vector<float> scores =
      own_scores(exec(), test::load_cube("san_diego/cube.hdr").pixels);
  const std::vector<Label> aircraft = test::load_labels("san_diego/truth.hdr");
  // The area under the ROC curve is the chance that a target outscores a background pixel.
  double wins = 0;
  double pairs = 0;
  for (std::size_t target = 0; target < scores.size(); ++target) {
    if (aircraft[target] == 0) continue;
    for (std::size_t other = 0; other < scores.size(); ++other) {
      if (aircraft[other] != 0) continue;
      wins += scores[target] > scores[other] ? 1 : 0;
      pairs += 1;
    }
  }
  EXPECT_GE(wins / pairs, 0.94);
}

}  // namespace
}  // namespace swathe::kernels
