#include "kernels/quantize/clusters.hpp"

#include <algorithm>
#include <numeric>

namespace swathe::kernels::vq {
namespace {

constexpr std::size_t kChunkSize = 64;
constexpr std::size_t kCovarianceBytes = std::size_t{32} << 20U;

/// A chunk's scatter matrix stays a quarter of the size of its samples, or less.
std::size_t split_chunk_size(std::size_t features, ComponentMethod method) {
  return method == ComponentMethod::covariance ? std::max(kChunkSize, 4 * features) : kChunkSize;
}

/// Few enough that their parts fit in one batch, and their covariances in bounded memory.
std::size_t splits_at_once(std::size_t features, std::size_t most_clusters,
                           ComponentMethod method) {
  std::size_t splits = most_clusters / 2;
  if (method == ComponentMethod::covariance) {
    splits = std::min(splits, kCovarianceBytes / (features * features * sizeof(float)));
  }
  return std::max<std::size_t>(splits, 1);
}

BatchLimits limits(MatrixView<const float> samples, std::size_t most_clusters,
                   ComponentMethod method) {
  BatchLimits most{most_clusters, samples.rows / kChunkSize + most_clusters};
  if (method == ComponentMethod::covariance) {
    most.scatter_chunks = samples.rows / split_chunk_size(samples.cols, method) +
                          splits_at_once(samples.cols, most_clusters, method);
  }
  return most;
}

}  // namespace

std::size_t Clusters::bytes(MatrixView<const float> samples, std::size_t most_clusters,
                            ComponentMethod method) {
  return workspace_bytes<Batch>(samples, limits(samples, most_clusters, method));
}

Clusters::Clusters(Executor& exec, MatrixView<const float> samples, std::size_t most_clusters,
                   ComponentMethod method)
    : exec_(exec),
      method_(method),
      most_splits_(splits_at_once(samples.cols, most_clusters, method)),
      memory_(exec.scratch(), samples, limits(samples, most_clusters, method)) {
  std::vector<std::int32_t> order(samples.rows);
  std::iota(order.begin(), order.end(), 0);
  reorder(order);
}

void Clusters::reorder(std::span<const std::int32_t> order) {
  exec_.copy(order, memory_->order);
  exec_.wait();
}

std::vector<double> Clusters::errors(std::span<const Range> ranges) {
  const Batch batch = describe(ranges, kChunkSize);
  dispatch(exec_, [&](auto on) { summarize(on, exec_, batch); });
  return exec_.download(std::span(batch.errors, ranges.size()));
}

MatrixView<const float> Clusters::means(std::span<const Range> ranges) {
  Batch batch = describe(ranges, kChunkSize);
  batch.with_errors = false;
  dispatch(exec_, [&](auto on) { summarize(on, exec_, batch); });
  return batch.means.slice(0, ranges.size());
}

std::vector<std::int32_t> Clusters::split(std::span<const Range> ranges) {
  const Batch batch = describe(ranges, split_chunk_size(memory_->features(), method_));
  dispatch(exec_, [&](auto on) { vq::split(on, exec_, batch, method_); });
  return exec_.download(std::span(batch.below_counts, ranges.size()));
}

Batch Clusters::describe(std::span<const Range> ranges, std::size_t chunk_size) {
  const auto step = static_cast<std::int32_t>(chunk_size);
  exec_.wait();
  clusters_.clear();
  chunks_.clear();
  for (const Range& range : ranges) {
    const auto cluster = static_cast<std::int32_t>(clusters_.size());
    const auto count = static_cast<std::int32_t>(divide_up(range.size, chunk_size));
    clusters_.push_back(
        {range.begin, range.size, static_cast<std::int32_t>(chunks_.size()), count});
    for (std::int32_t i = 0; i < count; ++i) {
      chunks_.push_back({range.begin + i * step, std::min(step, range.size - i * step), cluster});
    }
  }
  Batch batch = *memory_;
  batch.cluster_count = clusters_.size();
  batch.chunk_count = chunks_.size();
  exec_.copy(std::span(clusters_), batch.clusters);
  exec_.copy(std::span(chunks_), batch.chunks);
  return batch;
}

}  // namespace swathe::kernels::vq
