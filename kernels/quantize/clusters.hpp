#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/quantize/clusters_backends.hpp"

namespace swathe::kernels::vq {

/// A cluster: one or more consecutive places in the order of the samples.
struct Range {
  std::int32_t begin = 0;
  std::int32_t size = 0;
};

/// Keeps the samples in an order in which every cluster is a range, and works on many at once.
class Clusters {
 public:
  static std::size_t bytes(MatrixView<const float> samples, std::size_t most_clusters,
                           ComponentMethod method);

  /// `samples` are in the executor's memory, and start in their own order. `method` is not
  /// automatic.
  Clusters(Executor& exec, MatrixView<const float> samples, std::size_t most_clusters,
           ComponentMethod method);

  void reorder(std::span<const std::int32_t> order);

  /// Each cluster's sum of squared distances from its mean.
  std::vector<double> errors(std::span<const Range> ranges);
  /// In the executor's memory, until the next call.
  MatrixView<const float> means(std::span<const Range> ranges);

  /// Splits at most `most_splits()` clusters in place, and returns the size of each first part.
  std::vector<std::int32_t> split(std::span<const Range> ranges);
  std::size_t most_splits() const { return most_splits_; }

 private:
  Batch describe(std::span<const Range> ranges, std::size_t chunk_size);

  Executor& exec_;
  ComponentMethod method_;
  std::size_t most_splits_;
  Borrowed<Batch> memory_;
  // Kept here because a copy to the GPU may outlast the call that asks for it.
  std::vector<Cluster> clusters_;
  std::vector<Chunk> chunks_;
};

}  // namespace swathe::kernels::vq
