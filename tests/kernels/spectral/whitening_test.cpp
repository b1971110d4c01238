#include "kernels/spectral/whitening.hpp"

#include <algorithm>
#include <cmath>

#include "tests/support/backends.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kSide = 40;
constexpr std::size_t kBands = 6;

/// Two smooth patterns, mixed into bands of unequal noise.
Matrix<float> scene() {
  Matrix<float> pixels = test::random_samples(kSide * kSide, kBands, 1);
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    const std::size_t line = p / kSide;
    for (std::size_t band = 0; band < kBands; ++band) {
      const auto b = static_cast<float>(band);
      pixels(p, band) = (1 + b) * pixels(p, band) + std::cos(b) * static_cast<float>(line) +
                        std::sin(b) * static_cast<float>(p % kSide) / 4;
    }
  }
  return pixels;
}

BandStatistics statistics_of(Executor& exec, const Matrix<float>& pixels) {
  return band_statistics(exec, {pixels, pixels.rows() / kSide, kSide, {}});
}

void expect_uncorrelated_and_falling(const BandStatistics& output) {
  for (std::size_t a = 0; a < output.mean.size(); ++a) {
    EXPECT_NEAR(output.mean[a], 0, 1e-4);
    for (std::size_t b = 0; b < a; ++b) {
      EXPECT_NEAR(output.covariance(a, b), 0, 1e-3);
      EXPECT_LT(output.covariance(a, a), output.covariance(b, b));
    }
  }
}

bool ignores(const Projection& projection, std::size_t band) {
  return std::ranges::all_of(projection.weights.view().slice(band, 1).flat(),
                             [](float weight) { return weight == 0; });
}

SWATHE_BACKEND_SUITE(Whitening);

TEST_P(Whitening, pca_is_a_rotation_to_uncorrelated_components) {
  const Projection pca = fit_pca(exec(), statistics_of(exec(), scene()), kBands);
  expect_uncorrelated_and_falling(statistics_of(exec(), project(exec(), pca, scene())));
  for (std::size_t c = 0; c < kBands; ++c) {
    float norm = 0;
    float largest = 0;
    for (std::size_t band = 0; band < kBands; ++band) {
      norm = std::hypot(norm, pca.weights(band, c));
      if (std::abs(pca.weights(band, c)) > std::abs(largest)) largest = pca.weights(band, c);
    }
    EXPECT_NEAR(norm, 1, 1e-6);
    EXPECT_GT(largest, 0);
  }
}

TEST_P(Whitening, pca_keeps_the_fewest_components_that_hold_a_share) {
  BandStatistics statistics{100, {0, 0, 0, 0}, {4, 4}, 0, {}, {}};
  statistics.covariance(0, 0) = 1;
  statistics.covariance(1, 1) = 6;
  statistics.covariance(3, 3) = 3;
  const auto count = [&](double share) {
    return fit_pca(exec(), statistics, VarianceShare{share}).weights.cols();
  };
  EXPECT_EQ(count(0.6), 1);
  EXPECT_EQ(count(0.61), 2);
  EXPECT_EQ(count(1), 3);
  EXPECT_TRUE(test::refuses([&] { count(1.5); }, {"1.5", "at most 1"}));
}

TEST_P(Whitening, mnf_components_are_uncorrelated_with_unit_noise) {
  const Projection mnf = fit_mnf(exec(), statistics_of(exec(), scene()), 4);
  const BandStatistics output = statistics_of(exec(), project(exec(), mnf, scene()));
  expect_uncorrelated_and_falling(output);
  for (std::size_t a = 0; a < 4; ++a) {
    for (std::size_t b = 0; b < 4; ++b) EXPECT_NEAR(output.noise(a, b), a == b ? 1 : 0, 1e-3);
  }
  EXPECT_TRUE(warnings().empty());
}

TEST_P(Whitening, constant_and_repeated_bands_do_no_harm) {
  Matrix<float> pixels = scene();
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    pixels(p, 0) = 0;
    pixels(p, 2) = 4095.3F;
    pixels(p, 5) = pixels(p, 4);
  }
  const Projection mnf = fit_mnf(exec(), statistics_of(exec(), pixels), kBands);
  EXPECT_TRUE(ignores(mnf, 0) && ignores(mnf, 2));
  const BandStatistics output = statistics_of(exec(), project(exec(), mnf, pixels));
  for (std::size_t c = 0; c < kBands; ++c) EXPECT_NEAR(output.noise(c, c), c < 3 ? 1 : 0, 1e-3);
}

TEST_P(Whitening, training_drops_line_and_sample_counters) {
  Matrix<float> pixels = scene();
  for (std::size_t p = 0; p < pixels.rows(); ++p) {
    const std::size_t line = p / kSide;
    pixels(p, 1) = static_cast<float>(line);
    pixels(p, 4) = static_cast<float>(p % kSide);
  }
  const BandStatistics statistics = statistics_of(exec(), pixels);
  EXPECT_FALSE(ignores(fit_mnf(exec(), statistics, 3), 1));
  const Projection mnf = fit_mnf(exec(), statistics, 3, NoiselessBands::drop);
  for (std::size_t band = 0; band < kBands; ++band) {
    EXPECT_EQ(ignores(mnf, band), band == 1 || band == 4);
  }
  ASSERT_EQ(warnings().size(), 1);
  EXPECT_TRUE(warnings()[0].ends_with(": 1, 4"));
}

TEST_P(Whitening, a_cube_without_noise_keeps_its_bands) {
  Matrix<float> stripes(kSide * kSide, 2);
  std::fill_n(stripes.row(0), kSide * kSide, 9.0F);
  const Projection mnf = fit_mnf(exec(), statistics_of(exec(), stripes), 1, NoiselessBands::drop);
  const Matrix<float> output = project(exec(), mnf, stripes);
  EXPECT_TRUE(std::ranges::all_of(output.flat(), is_usable));
  EXPECT_GT(output(0, 0), 1);
}

TEST_P(Whitening, a_constant_cube_gives_zeros) {
  const Matrix<float> pixels(kSide * kSide, kBands, 0.1F);
  const BandStatistics statistics = statistics_of(exec(), pixels);
  const Matrix<float> zeros(pixels.rows(), 1);
  EXPECT_EQ(project(exec(), fit_mnf(exec(), statistics, 1), pixels), zeros);
  EXPECT_EQ(project(exec(), fit_pca(exec(), statistics, VarianceShare{0.9}), pixels), zeros);
}

TEST_P(Whitening, few_pixels_get_a_warning_and_too_few_a_refusal) {
  const auto fit = [&](std::size_t lines, std::size_t components) {
    const Matrix<float> column = test::random_samples(lines, kBands, 1);
    return fit_mnf(exec(), band_statistics(exec(), {column, lines, 1, {}}), components);
  };
  EXPECT_TRUE(test::refuses([&] { fit(5, 2); }, {"5 usable pixels", "6 bands"}));
  EXPECT_TRUE(test::refuses([&] { fit(200, 7); }, {"components is 7", "6"}));
  EXPECT_FALSE(ignores(fit(120, 2), 0));
  EXPECT_TRUE(warnings().empty());
  EXPECT_TRUE(std::ranges::all_of(fit(6, 6).weights.flat(), is_usable));
  EXPECT_EQ(warnings().size(), 1);
}

TEST_P(Whitening, mnf_refuses_pixels_that_have_no_neighbours) {
  const Matrix<float> pixels = scene();
  std::vector<std::uint8_t> mask(pixels.rows());
  for (std::size_t p = 0; p < mask.size(); p += 2) mask[p] = 1;
  const BandStatistics statistics = band_statistics(exec(), {pixels, kSide, kSide, mask});
  EXPECT_TRUE(test::refuses([&] { fit_mnf(exec(), statistics, 2); }, {"side by side", "pca"}));
}

SWATHE_BACKEND_SUITE(WhiteningReference);

TEST_P(WhiteningReference, mnf_of_indian_pines_matches_up_to_sign) {
  SWATHE_NEED_DATA();
  const auto [lines, samples, pixels] = test::load_cube("indian_pines/cube.hdr");
  const Matrix<float> expected = test::load_cube("indian_pines/expected/mnf16.hdr").pixels;
  const BandStatistics statistics = band_statistics(exec(), {pixels, lines, samples, {}});
  const Matrix<float> actual = project(exec(), fit_mnf(exec(), statistics, 16), pixels);
  for (std::size_t c = 0; c < 16; ++c) {
    double norm = 0;
    double error = 0;
    double mirrored_error = 0;
    for (std::size_t p = 0; p < pixels.rows(); ++p) {
      norm += std::pow(expected(p, c), 2);
      error += std::pow(actual(p, c) - expected(p, c), 2);
      mirrored_error += std::pow(actual(p, c) + expected(p, c), 2);
    }
    EXPECT_LE(std::sqrt(std::min(error, mirrored_error) / norm), 1e-2) << "component " << c;
  }
}

}  // namespace
}  // namespace swathe::kernels
