#include "kernels/spectral/background.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/random.hpp"
#include "kernels/spectral/anomaly.hpp"
#include "tests/support/backends.hpp"

namespace swathe::kernels {
namespace {

/// Bright, with little variance and bands that follow each other, as spectra are.
Matrix<float> spectra(std::size_t pixels, std::size_t bands) {
  Random random(pixels + bands);
  Matrix<float> values(pixels, bands);
  for (std::size_t i = 0; i < values.flat().size(); ++i) {
    const float before = i % bands == 0 ? 9000 : values.flat()[i - 1];
    values.flat()[i] = before + static_cast<float>(random.below(41)) - 20;
  }
  return values;
}

class Running {
 public:
  Running(Executor& exec, std::size_t bands)
      : exec_(exec), moments_(exec.allocate<double>(bands + 1, bands + 1)) {
    exec.zero(moments_.flat());
  }

  void add(double kept, MatrixView<const float> pixels, std::uint8_t mask = 1) {
    const std::vector<std::uint8_t> masks(pixels.rows, mask);
    const auto shared = exec_.share(pixels);
    const auto shared_masks = exec_.share(std::span(masks));
    fade_background(exec_, kept, moments_.view());
    add_to_background(exec_, shared.view(), shared_masks.flat(), moments_.view());
    exec_.wait();
  }

  std::vector<float> scores(MatrixView<const float> pixels) {
    const auto mean = exec_.allocate<float>(pixels.cols);
    const auto weights = exec_.allocate<float>(pixels.cols, pixels.cols);
    whiten_background(exec_, moments_.view(), mean.flat(), weights.view());
    return rx_scores(exec_, {exec_.download(mean.flat()), exec_.download(weights.view())}, pixels);
  }

 private:
  Executor& exec_;
  Buffer<double> moments_;
};

SWATHE_BACKEND_SUITE(Background);

TEST_P(Background, gathered_in_parts_it_scores_as_the_whole_does_and_as_the_cpu_does) {
  Executor cpu({.backend = Backend::cpu});
  for (const std::size_t bands : {1, 3, 7, 8, 33, 270}) {
    const Matrix<float> pixels = spectra(1500, bands);
    const auto scores_on = [&](Executor& on) {
      Running running(on, bands);
      running.add(1, pixels.view().slice(0, 601));
      running.add(1, spectra(9, bands), 0);
      running.add(1, pixels.view().slice(601, 899));
      return running.scores(pixels);
    };
    const std::vector<float> scores = scores_on(exec());
    const std::vector<float> whole = rx_scores(
        cpu, fit_rx(cpu, band_statistics(cpu, {pixels, 1, 1500, {}}, Noise::skip)), pixels);
    for (std::size_t p = 0; p < scores.size(); ++p)
      ASSERT_NEAR(scores[p], whole[p], 0.003 * whole[p] + 1e-3) << bands << " bands";
    EXPECT_EQ(scores, scores_on(cpu));
  }
}

TEST_P(Background, a_weak_band_counts_as_much_as_a_strong_one) {
  const auto own_scores = [](Executor& on, const Matrix<float>& pixels) {
    Running running(on, pixels.cols());
    running.add(1, pixels);
    return running.scores(pixels);
  };
  Matrix<float> pixels = spectra(300, 5);
  const std::vector<float> even = own_scores(exec(), pixels);
  for (std::size_t p = 0; p < pixels.rows(); ++p) pixels(p, 4) *= 1e-5F;
  const std::vector<float> scaled = own_scores(exec(), pixels);
  for (std::size_t p = 0; p < even.size(); ++p) ASSERT_NEAR(scaled[p], even[p], 0.01 * even[p]);
  Executor cpu({.backend = Backend::cpu});
  EXPECT_EQ(scaled, own_scores(cpu, pixels));
}

TEST_P(Background, what_has_faded_no_longer_counts) {
  const Matrix<float> pixels = spectra(300, 5);
  Running faded(exec(), 5);
  faded.add(1, Matrix<float>(300, 5, 17));
  faded.add(0, pixels);
  Running fresh(exec(), 5);
  fresh.add(1, pixels);
  EXPECT_EQ(faded.scores(pixels), fresh.scores(pixels));
}

TEST_P(Background, an_empty_or_constant_one_gives_finite_scores) {
  Running running(exec(), 6);
  EXPECT_EQ(running.scores(spectra(4, 6)), std::vector<float>(4));
  const Matrix<float> constant(50, 6, 1234.567F);
  running.add(1, constant);
  EXPECT_LT(running.scores(constant)[0], 1);
  const float other = running.scores(spectra(1, 6))[0];
  EXPECT_TRUE(std::isfinite(other) && other > 1000);
}

}  // namespace
}  // namespace swathe::kernels
