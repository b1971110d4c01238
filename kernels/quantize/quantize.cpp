#include "kernels/quantize/quantize.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn.hpp"
#include "kernels/quantize/splitting.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kMostIterations = 10000;

ComponentMethod resolved(ComponentMethod method, std::size_t features) {
  if (method != ComponentMethod::automatic) return method;
  // For each value, a covariance takes features / 2 multiply-adds and an EM step takes two.
  return features / 2 <= 2 * vq::kEmSteps ? ComponentMethod::covariance
                                          : ComponentMethod::iteration;
}

/// Gives each code that has lost all its samples the worst coded sample of a larger cluster.
void refill_empty(std::span<const float> errors, std::span<std::int32_t> codes,
                  std::span<vq::Range> ranges) {
  const auto is_empty = [](const vq::Range& range) { return range.size == 0; };
  if (std::ranges::none_of(ranges, is_empty)) return;
  std::vector<std::size_t> worst(codes.size());
  std::iota(worst.begin(), worst.end(), 0);
  std::ranges::stable_sort(worst, std::greater{}, [&](std::size_t i) { return errors[i]; });

  auto next = worst.begin();
  for (std::size_t code = 0; code < ranges.size(); ++code) {
    if (!is_empty(ranges[code])) continue;
    while (ranges[codes[*next]].size == 1) ++next;
    --ranges[codes[*next]].size;
    ranges[code].size = 1;
    codes[*next++] = static_cast<std::int32_t>(code);
  }
}

/// GovernorSettings the samples by code, and makes `ranges` match.
void regroup(vq::Clusters& clusters, std::vector<std::int32_t> codes, std::span<const float> errors,
             std::span<vq::Range> ranges) {
  std::ranges::fill(ranges, vq::Range{});
  for (const std::int32_t code : codes) ++ranges[code].size;
  refill_empty(errors, codes, ranges);

  std::int32_t end = 0;
  for (vq::Range& range : ranges) range.begin = end += range.size;
  std::vector<std::int32_t> order(codes.size());
  for (std::int32_t sample = end; sample-- > 0;) order[--ranges[codes[sample]].begin] = sample;
  clusters.reorder(order);
}

/// Moves each code past its cluster's mean, towards where Lloyd's next iterations would take it.
/// It still ends nearer to the mean than it began, so the error cannot rise.
Matrix<float> overshoot(const Matrix<float>& codebook, Matrix<float> means,
                        std::span<const vq::Range> ranges) {
  constexpr float kOvershoot = 0.8F;
  for (std::size_t code = 0; code < means.rows(); ++code) {
    if (ranges[code].size == 1) continue;  // It may just have been refilled, from anywhere.
    for (std::size_t f = 0; f < means.cols(); ++f)
      means(code, f) += kOvershoot * (means(code, f) - codebook(code, f));
  }
  return means;
}

/// Lloyd's iterations. Each ends with an assignment, so the codes are those of the codebook.
Quantization refine(Executor& exec, MatrixView<const float> samples, vq::Clusters& clusters,
                    std::span<vq::Range> ranges, std::size_t iterations) {
  const auto nearest = exec.allocate<std::int32_t>(samples.rows);
  const auto distances = exec.allocate<float>(samples.rows);
  const auto searched = exec.allocate<float>(ranges.size(), samples.cols);
  Matrix<float> codebook;
  std::vector<std::int32_t> previous;
  bool settled = false;
  for (std::size_t iteration = 0;; ++iteration) {
    const bool at_means = iteration == 0 || iteration == iterations || settled;
    Matrix<float> means = exec.download(clusters.means(ranges));
    codebook = at_means ? std::move(means) : overshoot(codebook, std::move(means), ranges);
    exec.copy(codebook.flat(), searched.data());
    find_neighbors(exec, searched.view(), samples, {nearest.view(), distances.view()});
    std::vector<std::int32_t> codes = exec.download(nearest.flat());
    const std::vector<float> errors = exec.download(distances.flat());
    settled = codes == previous;
    if (iteration == iterations || (settled && at_means)) {
      exec.report_progress("refining codes", 1);
      const double error = std::accumulate(errors.begin(), errors.end(), 0.0);
      return {std::move(codebook), std::move(codes), error / samples.size()};
    }
    exec.report_progress("refining codes", (iteration + 1.0) / (iterations + 1.0));
    regroup(clusters, codes, errors, ranges);
    previous = std::move(codes);
  }
}

double job_bytes(const Executor& exec, MatrixView<const float> samples, std::size_t codes,
                 ComponentMethod method) {
  constexpr double kBytesPerSample = 32;  // Codes, errors and orders.
  const double copy_bytes = exec.on_gpu() ? samples.size() * sizeof(float) : 0;
  const double codebooks_bytes = 3.0 * codes * samples.cols * sizeof(float);
  return copy_bytes + codebooks_bytes + kBytesPerSample * samples.rows +
         vq::Clusters::bytes(samples, codes, method) +
         knn_scratch_bytes(exec, {codes, samples.rows, samples.cols, 1});
}

}  // namespace

Quantization quantize(Executor& exec, MatrixView<const float> samples, QuantizeParams params) {
  constexpr std::size_t kMostSamples = std::numeric_limits<std::int32_t>::max();
  require(params.codes >= 1 && params.codes <= kMostCodes, "codes is ", params.codes,
          "; it must be from 1 to ", kMostCodes);
  require(params.iterations <= kMostIterations, "iterations is ", params.iterations,
          "; the limit is ", kMostIterations);
  require(samples.rows <= kMostSamples, "there are ", samples.rows, " samples; the limit is ",
          kMostSamples);
  require_usable(exec, samples);
  const std::size_t codes = std::min(params.codes, samples.rows);
  const ComponentMethod method = resolved(params.component, samples.cols);
  exec.require_memory(job_bytes(exec, samples, codes, method), "quantisation",
                      "build the codebook from a part of the samples");

  const auto shared = exec.share(samples);
  vq::Clusters clusters(exec, shared.view(), codes, method);
  std::vector<vq::Range> ranges = vq::split_worst_first(exec, clusters, samples.rows, codes);
  if (ranges.size() < params.codes) {
    exec.warn(join_text(params.codes, " codes were asked for, but there are only ", ranges.size(),
                        " distinct samples"));
  }
  return refine(exec, shared.view(), clusters, ranges, params.iterations);
}

}  // namespace swathe::kernels
