#include "kernels/spectral/edge_means.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/core/exponential.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

struct MaskedImage {
  Matrix<float> pixels;
  Matrix<std::uint8_t> mask;
  std::size_t lines;
  std::size_t samples;
};

MaskedImage image_with_holes(std::size_t lines, std::size_t samples, std::size_t width) {
  MaskedImage image{test::random_samples(lines * samples, width, lines),
                    Matrix<std::uint8_t>(lines * samples, 1, 1), lines, samples};
  for (std::size_t pixel = 5; pixel < lines * samples; pixel += 23) image.mask(pixel, 0) = 0;
  return image;
}

Matrix<float> means_of(Executor& exec, const MaskedImage& image, float usual_step,
                       const std::vector<float>& reaches) {
  const auto pixels = exec.share(image.pixels.view());
  const auto mask = exec.share(image.mask.view());
  const auto links = exec.allocate<float>(image.pixels.rows(), 2);
  const auto out =
      exec.allocate<float>(image.pixels.rows(), (1 + reaches.size()) * image.pixels.cols());
  exec.scratch().seal(edge_means_scratch_bytes(image.pixels.rows(), reaches.size()));
  link_pixels(exec, {pixels.view(), image.lines, image.samples, mask.flat()}, usual_step,
              links.view());
  edge_means(exec, {pixels.view(), links.view(), image.lines, image.samples}, reaches, out.view());
  return exec.download(out.view());
}

/// Each pixel of a path weighs the product of the links on the way to it.
std::vector<double> naive_pass(const MaskedImage& image, const std::vector<double>& values,
                               bool along_rows, double usual_step, double reach) {
  const std::size_t stride = along_rows ? 1 : image.samples;
  const std::size_t length = along_rows ? image.samples : image.lines;
  const auto link = [&](std::size_t pixel) {
    if (image.mask(pixel, 0) == 0 || image.mask(pixel + stride, 0) == 0) return 0.0;
    const double step = std::sqrt(test::squared_distance(
        image.pixels.row(pixel), image.pixels.row(pixel + stride), image.pixels.cols()));
    return std::exp(-1 / reach - 2 * std::max(step / usual_step - 1, 0.0));
  };
  std::vector<double> means(values.size());
  for (std::size_t pixel = 0; pixel < values.size(); ++pixel) {
    const std::size_t place = along_rows ? pixel % image.samples : pixel / image.samples;
    const std::size_t start = pixel - place * stride;
    double total = 0;
    for (std::size_t other = 0; other < length; ++other) {
      double weight = 1;
      for (std::size_t i = std::min(place, other); i < std::max(place, other); ++i)
        weight *= link(start + i * stride);
      means[pixel] += weight * values[start + other * stride];
      total += weight;
    }
    means[pixel] /= total;
  }
  return means;
}

SWATHE_BACKEND_SUITE(EdgeMeans);

TEST_P(EdgeMeans, are_the_weighted_means_along_rows_and_columns_twice) {
  const std::vector<float> reaches{2, 8};
  for (const auto& [lines, samples] : {std::pair(1U, 1U), {1U, 19U}, {35U, 1U}, {18U, 21U}}) {
    const MaskedImage image = image_with_holes(lines, samples, 3);
    const Matrix<float> found = means_of(exec(), image, 0.6F, reaches);
    for (std::size_t col = 0; col < found.cols(); ++col) {
      std::vector<double> values(found.rows());
      for (std::size_t p = 0; p < values.size(); ++p) values[p] = image.pixels(p, col % 3);
      for (int pass = 0; col >= 3 && pass < 4; ++pass)
        values = naive_pass(image, values, pass % 2 == 0, 0.6, reaches[col / 3 - 1]);
      for (std::size_t p = 0; p < values.size(); ++p)
        ASSERT_NEAR(found(p, col), values[p], 1e-5) << lines << " lines, column " << col;
    }
  }
}

TEST_P(EdgeMeans, do_not_cross_a_sharp_edge) {
  MaskedImage image{Matrix<float>(120, 1), Matrix<std::uint8_t>(120, 1, 1), 10, 12};
  for (std::size_t p = 0; p < 120; ++p) image.pixels(p, 0) = p % 12 < 5 ? 0 : 20;
  const Matrix<float> found = means_of(exec(), image, 1, {8});
  for (std::size_t p = 0; p < 120; ++p) ASSERT_NEAR(found(p, 1), image.pixels(p, 0), 1e-4);
}

TEST_P(EdgeMeans, are_the_same_on_any_back_end) {
  Executor plain({.backend = Backend::cpu, .threads = 1});
  const MaskedImage image = image_with_holes(50, 77, 21);
  EXPECT_EQ(means_of(exec(), image, 1.7F, {1, 2, 8}), means_of(plain, image, 1.7F, {1, 2, 8}));
}

TEST(Decay, is_two_to_the_power_and_clamps_the_rest) {
  for (int step = 0; step <= 6000; ++step) {
    const float power = -0.01F * static_cast<float>(step);
    ASSERT_NEAR(decay(power) / std::exp2(double{power}), 1, 3e-7) << power;
  }
  EXPECT_EQ(decay(5.0F), decay(0.0F));
  EXPECT_EQ(decay(std::nanf("")), decay(-1000.0F));
}

}  // namespace
}  // namespace swathe::kernels
