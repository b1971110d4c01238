#include "kernels/spectral/statistics.hpp"

#include <algorithm>
#include <cstdint>

#include "kernels/core/require.hpp"
#include "kernels/spectral/statistics_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kRunPixels = 4096;

bool takes_part(ImageView image, std::size_t pixel) {
  if (!image.mask.empty() && image.mask[pixel] == 0) return false;
  const float* values = image.pixels.row(pixel);
  // Counting vectorises, where stopping at the first bad value would not.
  unsigned usable = 0;
  for (std::size_t band = 0; band < image.pixels.cols; ++band) {
    usable += is_usable(values[band]) ? 1 : 0;
  }
  return usable == image.pixels.cols;
}

Buffer<double> zero_moments(Executor& exec, std::size_t bands) {
  Buffer<double> moments = exec.allocate<double>(bands + 1, bands + 1);
  exec.zero(moments.flat());
  return moments;
}

void describe_pixels(const Matrix<double>& moments, std::span<const float> origin,
                     BandStatistics& statistics) {
  const std::size_t bands = origin.size();
  const double* sums = moments.row(bands);
  const double count = sums[bands];
  statistics.pixels = static_cast<std::size_t>(count);
  statistics.covariance = Matrix<double>(bands, bands);
  for (std::size_t a = 0; a < bands; ++a) {
    statistics.mean.push_back(origin[a] + sums[a] / count);
    for (std::size_t b = 0; b <= a; ++b) {
      statistics.covariance(a, b) = statistics.covariance(b, a) =
          (moments(a, b) - sums[a] * sums[b] / count) / std::max(count - 1, 1.0);
    }
  }
}

void describe_steps(const Matrix<double>& moments, BandStatistics& statistics) {
  const std::size_t bands = moments.rows() - 1;
  statistics.pairs = static_cast<std::size_t>(moments(bands, bands));
  const double count = std::max(moments(bands, bands), 1.0);
  statistics.noise = Matrix<double>(bands, bands);
  for (std::size_t a = 0; a < bands; ++a) {
    statistics.mean_step.push_back(moments(bands, a) / count);
    for (std::size_t b = 0; b <= a; ++b) {
      statistics.noise(a, b) = statistics.noise(b, a) = moments(a, b) / (2 * count);
    }
  }
}

}  // namespace

StatisticsAccumulator::StatisticsAccumulator(Executor& exec, std::size_t bands, Noise noise)
    : exec_(exec), bands_(bands), noise_(noise) {
  require(bands >= 1 && bands <= kMostStatisticsBands, "the band count is ", bands,
          "; a covariance takes from 1 to ", kMostStatisticsBands);
  // The moments and a run here; the covariances and their factors in the fit that follows.
  const std::size_t doubles = (bands + 1) * (8 * (bands + 1) + 2 * kRunPixels);
  exec.require_memory(static_cast<double>(doubles * sizeof(double)),
                      join_text("the covariance of ", bands, " bands"), "use fewer bands");
  pixel_moments_ = zero_moments(exec, bands);
  if (noise == Noise::estimate) step_moments_ = zero_moments(exec, bands);
}

void StatisticsAccumulator::add(ImageView image) {
  const std::size_t pixels = image.pixels.rows;
  require(image.pixels.cols == bands_, "an image has ", image.pixels.cols,
          " bands, but the statistics are of ", bands_);
  require(image.lines * image.samples == pixels, "an image of ", image.lines, " lines and ",
          image.samples, " samples has ", pixels, " pixels");
  require(image.mask.empty() || image.mask.size() == pixels, "an image of ", pixels,
          " pixels has a mask of ", image.mask.size());
  for (std::size_t first = 0; first < pixels; first += kRunPixels) {
    add_run(image, first, std::min(kRunPixels, pixels - first));
  }
}

void StatisticsAccumulator::add_run(ImageView image, std::size_t first, std::size_t count) {
  // The pixel before the run comes along, as the neighbour of its first.
  const std::size_t start = first == 0 ? 0 : first - 1;
  std::vector<std::int32_t> members;
  std::vector<std::int32_t> followers;
  bool follows_member = first > 0 && takes_part(image, start);
  for (std::size_t pixel = first; pixel < first + count; ++pixel) {
    const bool member = takes_part(image, pixel);
    const bool starts_line = image.samples > 1 && pixel % image.samples == 0;
    const auto index = static_cast<std::int32_t>(pixel - start);
    if (member) members.push_back(index);
    if (member && follows_member && !starts_line) followers.push_back(index);
    follows_member = member;
  }
  if (members.empty()) return;

  const MatrixView<const float> run = image.pixels.slice(start, first + count - start);
  if (origin_.empty()) origin_.assign(run.row(members[0]), run.row(members[0]) + bands_);
  const auto pixels = exec_.share(run);
  const auto accumulate = [&](std::span<const std::int32_t> rows, std::span<const float> origin,
                              MatrixView<double> moments) {
    const auto chosen = exec_.share(rows);
    const Differences differences{pixels.view(), chosen.flat(), origin};
    dispatch(exec_, [&](auto backend) { add_moments(backend, exec_, differences, moments); });
    exec_.wait();
  };
  accumulate(members, exec_.share(std::span(origin_)).flat(), pixel_moments_.view());
  if (noise_ == Noise::estimate && !followers.empty()) {
    accumulate(followers, {}, step_moments_.view());
  }
}

BandStatistics StatisticsAccumulator::result() const {
  require(!origin_.empty(), "there are no usable pixels: each is no data or not finite");
  BandStatistics statistics;
  describe_pixels(exec_.download(pixel_moments_.view()), origin_, statistics);
  if (noise_ == Noise::estimate) describe_steps(exec_.download(step_moments_.view()), statistics);
  return statistics;
}

BandStatistics band_statistics(Executor& exec, ImageView image, Noise noise) {
  StatisticsAccumulator accumulator(exec, image.pixels.cols, noise);
  accumulator.add(image);
  return accumulator.result();
}

}  // namespace swathe::kernels
