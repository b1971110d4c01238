#include "kernels/spectral/whitening.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "kernels/algebra/dense.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kAmplePixelsPerBand = 20;
/// As shares of the mean noise and, for a cube without noise, of the mean variance.
constexpr double kNoiseRidge = 1e-6;
constexpr double kNoiseFloor = 1e-12;
/// Keeps the weights within the range of a float, however faint the cube.
constexpr double kLeastNoise = 1e-40;
/// As a share of a band's variance. The scene's own texture puts far more in any real band.
constexpr double kNoiseless = 1e-8;

using Bands = std::vector<std::size_t>;

void check_counts(const Executor& exec, const BandStatistics& statistics, std::size_t components) {
  const std::size_t bands = statistics.mean.size();
  require(components >= 1 && components <= bands, "the number of components is ", components,
          "; it must be from 1 to the number of bands, ", bands);
  require(statistics.pixels >= bands, "there are ", statistics.pixels, " usable pixels, but ",
          bands, " bands need at least as many");
  if (statistics.pixels < kAmplePixelsPerBand * bands) {
    exec.warn(join_text("only ", statistics.pixels, " usable pixels for ", bands,
                        " bands; the components are unreliable under ",
                        kAmplePixelsPerBand * bands));
  }
}

/// Leaving out the others means that a dead band which wakes in flight changes nothing.
Bands varying_bands(const BandStatistics& statistics) {
  Bands bands;
  for (std::size_t band = 0; band < statistics.mean.size(); ++band) {
    if (statistics.covariance(band, band) > 0) bands.push_back(band);
  }
  return bands;
}

/// A steady step, as in a sample counter, is no more noise than a line counter's lack of one.
bool is_noiseless(const BandStatistics& statistics, std::size_t band) {
  const double step = statistics.mean_step[band];
  return statistics.noise(band, band) - step * step / 2 <=
         kNoiseless * statistics.covariance(band, band);
}

Bands without_noiseless(const Executor& exec, const BandStatistics& statistics,
                        const Bands& bands) {
  Bands noisy;
  std::string dropped;
  for (const std::size_t band : bands) {
    if (is_noiseless(statistics, band)) {
      dropped += join_text(dropped.empty() ? "" : ", ", band);
    } else {
      noisy.push_back(band);
    }
  }
  if (noisy.empty() || dropped.empty()) return bands;
  exec.warn(
      "leaving out bands that vary but have no noise, as a counter would (counting from 0): " +
      dropped);
  return noisy;
}

Matrix<double> restricted(const Matrix<double>& matrix, const Bands& bands) {
  Matrix<double> part(bands.size(), bands.size());
  for (std::size_t a = 0; a < bands.size(); ++a) {
    for (std::size_t b = 0; b < bands.size(); ++b) part(a, b) = matrix(bands[a], bands[b]);
  }
  return part;
}

double mean_diagonal(const Matrix<double>& matrix) {
  double mean = 0;
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    mean += matrix(i, i) / static_cast<double>(matrix.rows());
  }
  return mean;
}

/// `axes` has a row for each of `bands`.
Projection as_projection(const BandStatistics& statistics, const Bands& bands, Matrix<double> axes,
                         std::size_t components) {
  fix_signs(axes.view());
  const Matrix<float> kept = leading_columns<float>(axes, components);
  Projection projection{{statistics.mean.begin(), statistics.mean.end()},
                        Matrix<float>(statistics.mean.size(), components)};
  for (std::size_t i = 0; i < bands.size(); ++i) {
    std::copy_n(kept.row(i), components, projection.weights.row(bands[i]));
  }
  return projection;
}

std::size_t count_for_share(const std::vector<double>& variances, VarianceShare share) {
  constexpr double kRounding = 1e-12;
  double missing = (share.value - kRounding) * std::reduce(variances.begin(), variances.end());
  std::size_t count = 0;
  while (count < variances.size() && missing > 0) missing -= variances[count++];
  return std::max<std::size_t>(count, 1);
}

}  // namespace

Projection fit_pca(Executor& exec, const BandStatistics& statistics, std::size_t components) {
  check_counts(exec, statistics, components);
  const Bands bands = varying_bands(statistics);
  return as_projection(statistics, bands,
                       symmetric_eigen(restricted(statistics.covariance, bands)).vectors,
                       components);
}

Projection fit_pca(Executor& exec, const BandStatistics& statistics, VarianceShare share) {
  require(share.value > 0 && share.value <= 1, "the share of the variance is ",
          std::to_string(share.value), "; it must be above 0 and at most 1");
  check_counts(exec, statistics, 1);
  const Bands bands = varying_bands(statistics);
  const EigenPairs pairs = symmetric_eigen(restricted(statistics.covariance, bands));
  return as_projection(statistics, bands, pairs.vectors, count_for_share(pairs.values, share));
}

Projection fit_mnf(Executor& exec, const BandStatistics& statistics, std::size_t components,
                   NoiselessBands noiseless) {
  check_counts(exec, statistics, components);
  Bands bands = varying_bands(statistics);
  if (bands.empty()) return as_projection(statistics, bands, {}, components);
  require(statistics.pairs > 0,
          "mnf estimates noise from usable pixels side by side, and there are none; use pca");
  if (noiseless == NoiselessBands::drop) bands = without_noiseless(exec, statistics, bands);

  const Matrix<double> covariance = restricted(statistics.covariance, bands);
  Matrix<double> noise = restricted(statistics.noise, bands);
  const double ridge = std::max(
      {kNoiseRidge * mean_diagonal(noise), kNoiseFloor * mean_diagonal(covariance), kLeastNoise});
  for (std::size_t i = 0; i < bands.size(); ++i) noise(i, i) += ridge;

  const Matrix<double> whitener = inverse_cholesky(noise);
  const EigenPairs pairs =
      symmetric_eigen(transposed_product(whitener, product(covariance, whitener)));
  return as_projection(statistics, bands,
                       product(whitener, leading_columns<double>(pairs.vectors, components)),
                       components);
}

}  // namespace swathe::kernels
