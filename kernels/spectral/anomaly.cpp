#include "kernels/spectral/anomaly.hpp"

#include <algorithm>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/require.hpp"
#include "kernels/spectral/anomaly_backends.hpp"
#include "kernels/spectral/background_backends.hpp"

namespace swathe::kernels {
namespace {

/// As a share of the mean variance.
constexpr double kRidge = 1e-6;
/// For a constant background, from which any other pixel is as far as a score can say.
constexpr double kLeastRidge = 1e-40;

}  // namespace

Projection fit_rx(Executor& exec, const BandStatistics& background) {
  const std::size_t bands = background.mean.size();
  if (background.pixels <= bands) {
    exec.warn(join_text("only ", background.pixels, " usable pixels for ", bands,
                        " bands; every one of them will seem about as unusual as the next"));
  }
  Matrix<double> covariance = background.covariance;
  double trace = 0;
  for (std::size_t band = 0; band < bands; ++band) trace += covariance(band, band);
  const double ridge = std::max(kRidge * trace / static_cast<double>(bands), kLeastRidge);
  for (std::size_t band = 0; band < bands; ++band) {
    double& variance = covariance(band, band);
    const double mean = background.mean[band];
    variance += background::band_ridge(ridge, variance, variance + mean * mean);
  }
  return {{background.mean.begin(), background.mean.end()},
          leading_columns<float>(inverse_cholesky(covariance), bands)};
}

std::size_t rx_scratch_bytes(const Executor& exec, std::size_t bands) {
  return exec.on_gpu() ? 0 : mahalanobis_scratch_bytes(OnCpu{}, exec, bands);
}

void score_rx(Executor& exec, ProjectionView background, MatrixView<const float> pixels,
              std::span<float> scores) {
  const std::size_t bands = pixels.cols;
  require(background.mean.size() == bands && background.weights.rows == bands &&
              background.weights.cols == bands,
          "the pixels have ", bands, " bands, but the background has ", background.mean.size(),
          " and weights of ", background.weights.rows, " x ", background.weights.cols);
  require(scores.size() == pixels.rows, "there are ", pixels.rows, " pixels, but room for ",
          scores.size(), " scores");
  dispatch(exec, [&](auto backend) { mahalanobis(backend, exec, background, pixels, scores); });
}

std::vector<float> rx_scores(Executor& exec, const Projection& background,
                             MatrixView<const float> pixels) {
  constexpr std::size_t kPixelsPerStep = 65536;
  const auto mean = exec.share(std::span(background.mean));
  const auto weights = exec.share(background.weights.view());
  const auto step = exec.allocate<float>(std::min(kPixelsPerStep, pixels.rows));
  std::vector<float> scores(pixels.rows);
  for (std::size_t first = 0; first < pixels.rows; first += kPixelsPerStep) {
    const std::span<float> out = step.flat().first(std::min(kPixelsPerStep, pixels.rows - first));
    const auto shared = exec.share(pixels.slice(first, out.size()));
    score_rx(exec, {mean.flat(), weights.view()}, shared.view(), out);
    exec.copy(out, &scores[first]);
    exec.wait();
  }
  return scores;
}

}  // namespace swathe::kernels
