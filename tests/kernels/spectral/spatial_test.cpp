#include "kernels/spectral/spatial.hpp"

#include <algorithm>
#include <vector>

#include "tests/support/backends.hpp"
#include "tests/support/samples.hpp"

namespace swathe::kernels {
namespace {

struct Patchy {
  int lines;
  int samples;
  Matrix<float> pixels;
  std::vector<std::uint8_t> mask;

  Patchy(int line_count, int sample_count, std::size_t bands)
      : lines(line_count),
        samples(sample_count),
        pixels(test::whole_samples(static_cast<std::size_t>(lines) * samples, bands, 1, 100)) {
    for (std::size_t p = 0; p < pixels.rows(); ++p) mask.push_back(pixels(p, 0) < 70 ? 1 : 0);
  }

  float mean(int top, int left, int bottom, int right, std::size_t band) const {
    float sum = 0;
    float count = 0;
    for (int line = top; line < bottom; ++line) {
      for (int sample = left; sample < right; ++sample) {
        const int pixel =
            std::clamp(line, 0, lines - 1) * samples + std::clamp(sample, 0, samples - 1);
        sum += mask[pixel] != 0 ? pixels(pixel, band) : 0;
        count += mask[pixel];
      }
    }
    return count > 0 ? sum / count : 0;
  }
};

SWATHE_BACKEND_SUITE(Spatial);

TEST_P(Spatial, smoothing_clamps_and_binning_stops_at_the_edge_and_both_skip_masked_pixels) {
  for (const Patchy& image : {Patchy(1, 1, 1), Patchy(1, 9, 4), Patchy(7, 11, 6)}) {
    const std::size_t bands = image.pixels.cols();
    const auto pixels = exec().share(image.pixels.view());
    const auto mask = exec().share(std::span(image.mask));
    const ImageView view{pixels.view(), std::size_t(image.lines), std::size_t(image.samples),
                         mask.flat()};
    const auto smoothed = exec().allocate<float>(image.mask.size(), bands);
    const auto bins = exec().allocate<float>(bin_count(view.lines, view.samples, 3), bands);
    const auto rows = exec().allocate<std::int32_t>(image.mask.size());
    smooth(exec(), view, 2, smoothed.view());
    bin_pixels(exec(), view, 3, {bins.view(), rows.flat()});

    const Matrix<float> found_smoothed = exec().download(smoothed.view());
    const Matrix<float> found_bins = exec().download(bins.view());
    const std::vector<std::int32_t> found_rows = exec().download(rows.flat());
    for (int p = 0; p < std::ssize(image.mask); ++p) {
      const int line = p / image.samples;
      const int sample = p % image.samples;
      const int top = line / 3 * 3;
      const int left = sample / 3 * 3;
      ASSERT_EQ(found_rows[p] < 0, image.mask[p] == 0);
      for (std::size_t band = 0; band < bands && image.mask[p] != 0; ++band) {
        EXPECT_EQ(found_smoothed(p, band),
                  image.mean(line - 2, sample - 2, line + 3, sample + 3, band));
        EXPECT_EQ(found_bins(found_rows[p], band),
                  image.mean(top, left, std::min(top + 3, image.lines),
                             std::min(left + 3, image.samples), band));
      }
    }
  }
}

}  // namespace
}  // namespace swathe::kernels
