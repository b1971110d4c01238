#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/dispatch.hpp"
#include "kernels/quantize/quantize.hpp"

namespace swathe::kernels::vq {

/// Both methods multiply by the covariance again and again. Where they have not settled by then,
/// the leading components are so alike that either makes a good split.
inline constexpr std::size_t kEmSteps = 8;
inline constexpr std::size_t kPowerSteps = 32;

/// `begin` and `size` are places in the order of the samples.
struct Cluster {
  std::int32_t begin;
  std::int32_t size;
  std::int32_t first_chunk;
  std::int32_t chunks;
};

/// A run of one cluster's samples that one team works on.
struct Chunk {
  std::int32_t begin;
  std::int32_t size;
  std::int32_t cluster;
};

struct BatchLimits {
  std::size_t clusters = 0;
  std::size_t chunks = 0;
  std::size_t scatter_chunks = 0;
};

/// Some clusters and everything that the steps need for them, in the executor's memory.
struct Batch {
  Batch(BumpAllocator& allocator, MatrixView<const float> all, BatchLimits most)
      : samples(all),
        order(allocator.take<std::int32_t>(all.rows).data),
        old_order(allocator.take<std::int32_t>(all.rows).data),
        ranks(allocator.take<std::int32_t>(all.rows).data),
        below(allocator.take<std::uint8_t>(all.rows).data),
        scores(allocator.take<float>(all.rows).data),
        chunks(allocator.take<Chunk>(most.chunks).data),
        chunk_ranks(allocator.take<std::int32_t>(most.chunks).data),
        sums(allocator.take<double>(most.chunks, all.cols)),
        squares(allocator.take<double>(most.chunks, all.cols)),
        scatters(allocator.take<float>(most.scatter_chunks * all.cols, all.cols)),
        clusters(allocator.take<Cluster>(most.clusters).data),
        below_counts(allocator.take<std::int32_t>(most.clusters).data),
        errors(allocator.take<double>(most.clusters).data),
        lengths(allocator.take<double>(most.clusters).data),
        means(allocator.take<float>(most.clusters, all.cols)),
        directions(allocator.take<float>(most.clusters, all.cols)),
        exact_means(allocator.take<double>(most.clusters, all.cols)),
        spare(allocator.take<double>(most.clusters, all.cols)) {}

  SWATHE_HOST_DEVICE std::size_t features() const { return samples.cols; }
  SWATHE_HOST_DEVICE const float* sample(std::size_t place) const {
    return samples.row(order[place]);
  }

  MatrixView<const float> samples;
  std::size_t cluster_count = 0;
  std::size_t chunk_count = 0;
  bool with_errors = true;

  // For each place in the order.
  std::int32_t* order;
  std::int32_t* old_order;
  std::int32_t* ranks;  ///< How many before it in its chunk are below the plane.
  std::uint8_t* below;
  float* scores;

  // For each chunk.
  Chunk* chunks;
  std::int32_t* chunk_ranks;  ///< How many in the cluster's earlier chunks are below the plane.
  MatrixView<double> sums;
  MatrixView<double> squares;
  MatrixView<float> scatters;  ///< A square matrix each.

  // For each cluster.
  Cluster* clusters;
  std::int32_t* below_counts;
  double* errors;
  double* lengths;
  MatrixView<float> means;
  MatrixView<float> directions;
  MatrixView<double> exact_means;
  MatrixView<double> spare;  ///< After a summary, each feature's part of the error.
};

/// Fills `means`, and `errors` if they are asked for.
void summarize(OnCpu, const Executor& exec, const Batch& batch);
void summarize(OnCuda, const Executor& exec, const Batch& batch);

/// Partitions each cluster across its principal component, and fills `below_counts`.
void split(OnCpu, const Executor& exec, const Batch& batch, ComponentMethod method);
void split(OnCuda, const Executor& exec, const Batch& batch, ComponentMethod method);

}  // namespace swathe::kernels::vq
