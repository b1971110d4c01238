#include "kernels/spectral/statistics.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "tests/support/backends.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

bool counts(ImageView image, std::size_t pixel) {
  return image.mask[pixel] != 0 &&
         std::ranges::all_of(image.pixels.slice(pixel, 1).flat(), is_usable);
}

BandStatistics naive_statistics(ImageView image) {
  const auto [pixels, lines, samples, mask] = image;
  const std::size_t bands = pixels.cols;
  BandStatistics sums{0, std::vector<double>(bands), {bands, bands}, 0, {}, {bands, bands}};
  for (std::size_t p = 0; p < pixels.rows; ++p) {
    if (!counts(image, p)) continue;
    ++sums.pixels;
    for (std::size_t a = 0; a < bands; ++a) sums.mean[a] += pixels(p, a);
  }
  for (double& mean : sums.mean) mean /= static_cast<double>(sums.pixels);
  for (std::size_t p = 0; p < pixels.rows; ++p) {
    if (!counts(image, p)) continue;
    const bool paired = (samples == 1 ? p > 0 : p % samples > 0) && counts(image, p - 1);
    const std::size_t q = paired ? p - 1 : p;
    sums.pairs += paired ? 1 : 0;
    for (std::size_t a = 0; a < bands; ++a) {
      for (std::size_t b = 0; b < bands; ++b) {
        sums.covariance(a, b) += (pixels(p, a) - sums.mean[a]) * (pixels(p, b) - sums.mean[b]);
        sums.noise(a, b) += (double{pixels(p, a)} - pixels(q, a)) * (pixels(p, b) - pixels(q, b));
      }
    }
  }
  for (double& value : sums.covariance.flat()) value /= static_cast<double>(sums.pixels - 1);
  for (double& value : sums.noise.flat()) value /= 2 * static_cast<double>(sums.pairs);
  return sums;
}

void expect_near(std::span<const double> actual, std::span<const double> expected) {
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-8) << i;
}

void expect_same(const BandStatistics& actual, const BandStatistics& expected) {
  EXPECT_EQ(actual.pixels, expected.pixels);
  EXPECT_EQ(actual.pairs, expected.pairs);
  expect_near(actual.mean, expected.mean);
  expect_near(actual.covariance.flat(), expected.covariance.flat());
  expect_near(actual.noise.flat(), expected.noise.flat());
}

SWATHE_BACKEND_SUITE(Statistics);

TEST_P(Statistics, equal_naive_ones_far_from_zero_and_around_holes) {
  using Shape = std::array<std::size_t, 3>;
  for (const auto& [lines, samples, bands] :
       {Shape{97, 91, 5}, Shape{40, 1, 3}, Shape{1, 50, 1}, Shape{9, 7, 101}, Shape{3, 4096, 2}}) {
    Matrix<float> pixels = test::random_samples(lines * samples, bands, lines, 10);
    for (float& value : pixels.flat()) value += 1e6F;
    pixels(0, 0) = std::numeric_limits<float>::quiet_NaN();
    pixels(20, bands - 1) = std::numeric_limits<float>::infinity();
    std::vector<std::uint8_t> mask(pixels.rows(), 1);
    for (std::size_t p = 5; p < mask.size(); p += 11) mask[p] = 0;
    const ImageView image{pixels, lines, samples, mask};
    expect_same(band_statistics(exec(), image), naive_statistics(image));
  }
}

TEST_P(Statistics, do_not_depend_on_how_a_cube_is_cut) {
  const Matrix<float> pixels = test::random_samples(600, 6, 1);
  StatisticsAccumulator accumulator(exec(), 6);
  accumulator.add({pixels.view().slice(0, 20), 1, 20, {}});
  accumulator.add({pixels.view().slice(20, 0), 0, 20, {}});
  accumulator.add({pixels.view().slice(20, 580), 29, 20, {}});
  expect_same(accumulator.result(), band_statistics(exec(), {pixels, 30, 20, {}}));
}

TEST_P(Statistics, take_two_thousand_bands) {
  const Matrix<float> pixels = test::whole_samples(2, 2000, 1, 100);
  const BandStatistics statistics = band_statistics(exec(), {pixels, 1, 2, {}});
  const double product = (pixels(0, 3) - pixels(1, 3)) * (pixels(0, 1999) - pixels(1, 1999));
  EXPECT_EQ(statistics.covariance(3, 1999), product / 2);
  EXPECT_EQ(statistics.noise(1999, 3), product / 2);
}

TEST_P(Statistics, refuse_no_data_and_other_bands) {
  const Matrix<float> pixels(4, 3);
  const std::vector<std::uint8_t> mask(4);
  EXPECT_TRUE(test::refuses([&] { band_statistics(exec(), {pixels, 2, 2, mask}); }, {"no usable"}));
  EXPECT_TRUE(test::refuses([&] { StatisticsAccumulator(exec(), 4).add({pixels, 2, 2, {}}); },
                            {"3 bands", "of 4"}));
  EXPECT_TRUE(test::refuses([&] { StatisticsAccumulator(exec(), 5000).result(); }, {"4096"}));
}

}  // namespace
}  // namespace swathe::kernels
