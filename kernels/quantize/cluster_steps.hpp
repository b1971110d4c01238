#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/quantize/clusters_backends.hpp"

/// The work on a batch of clusters, written once over teams (see ThreadTeam).
///
/// Each step is one launch for the whole batch, with a team for each chunk or for each cluster. So
/// a large cluster fills the machine, and a thousand small ones cost no more launches than one.
namespace swathe::kernels::vq {

/// Sums each chunk's offsets from the first sample of its cluster, which makes the error of equal
/// samples exactly zero.
struct SumChunk {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Chunk chunk = batch.chunks[c];
    const float* origin = batch.sample(batch.clusters[chunk.cluster].begin);
    const auto offset = [&](std::size_t i, std::size_t j) {
      return static_cast<double>(batch.sample(chunk.begin + i)[j]) - origin[j];
    };
    team.template column_sums<double>(
        chunk.size, batch.features(),
        [&](std::size_t i, std::size_t j, double sum) { return sum + offset(i, j); },
        [&](std::size_t j, double sum) { batch.sums(c, j) = sum; });
    if (!batch.with_errors) return;
    team.template column_sums<double>(
        chunk.size, batch.features(),
        [&](std::size_t i, std::size_t j, double sum) {
          return std::fma(offset(i, j), offset(i, j), sum);
        },
        [&](std::size_t j, double sum) { batch.squares(c, j) = sum; });
  }
};

/// Adds up a cluster's rows of `partial`, and calls `store(feature, sum)`.
template <class Team, class Store>
SWATHE_HOST_DEVICE void add_chunks(const Team& team, const Cluster& cluster,
                                   MatrixView<double> partial, const Store& store) {
  team.template column_sums<double>(
      cluster.chunks, partial.cols,
      [&](std::size_t i, std::size_t j, double sum) {
        return sum + partial(cluster.first_chunk + i, j);
      },
      store);
}

struct SummarizeCluster {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Cluster cluster = batch.clusters[c];
    const float* origin = batch.sample(cluster.begin);
    double* errors = batch.spare.row(c);
    add_chunks(team, cluster, batch.sums, [&](std::size_t j, double sum) {
      batch.exact_means(c, j) = origin[j] + sum / cluster.size;
      batch.means(c, j) = static_cast<float>(batch.exact_means(c, j));
      errors[j] = sum * sum / cluster.size;
    });
    if (!batch.with_errors) return;
    add_chunks(team, cluster, batch.squares,
               [&](std::size_t j, double sum) { errors[j] = std::fmax(sum - errors[j], 0.0); });
    team.template row_sums<double>(
        1, batch.features(),
        [&](std::size_t, std::size_t j, double sum) { return sum + errors[j]; },
        [&](std::size_t, double sum) { batch.errors[c] = sum; });
  }
};

/// Makes the cluster's row of `spare` its direction, unless that has underflowed to nothing.
template <class Team>
SWATHE_HOST_DEVICE void adopt_direction(const Team& team, const Batch& batch, std::size_t c) {
  const double* proposal = batch.spare.row(c);
  team.template row_sums<double>(
      1, batch.features(),
      [&](std::size_t, std::size_t j, double sum) {
        return std::fma(proposal[j], proposal[j], sum);
      },
      [&](std::size_t, double sum) { batch.lengths[c] = std::sqrt(sum); });
  const double length = batch.lengths[c];
  if (length == 0) return;
  team.for_each(batch.features(), [&](std::size_t j) {
    batch.directions(c, j) = static_cast<float>(proposal[j] / length);
  });
}

/// Starts from each feature's deviation. Uneven weights keep the start from being at right angles
/// to the component of symmetric data.
struct StartDirection {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    team.for_each(batch.features(), [&](std::size_t j) {
      const std::uint32_t scrambled = static_cast<std::uint32_t>(j * j + j + 1) * 0x9E3779B9U;
      batch.spare(c, j) = std::sqrt(batch.spare(c, j)) * (0.5 + scrambled * 0x1p-32);
    });
    adopt_direction(team, batch, c);
  }
};

/// The E step scores each sample along the direction, and the M step sums offsets by score.
struct PullChunk {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Chunk chunk = batch.chunks[c];
    const float* mean = batch.means.row(chunk.cluster);
    const float* direction = batch.directions.row(chunk.cluster);
    float* scores = batch.scores + chunk.begin;
    team.template row_sums<float>(
        chunk.size, batch.features(),
        [&](std::size_t i, std::size_t j, float sum) {
          return std::fma(batch.sample(chunk.begin + i)[j] - mean[j], direction[j], sum);
        },
        [&](std::size_t i, float sum) { scores[i] = sum; });
    team.template column_sums<float>(
        chunk.size, batch.features(),
        [&](std::size_t i, std::size_t j, float sum) {
          return std::fma(batch.sample(chunk.begin + i)[j] - mean[j], scores[i], sum);
        },
        [&](std::size_t j, float sum) { batch.sums(c, j) = sum; });
  }
};

struct TurnDirection {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    add_chunks(team, batch.clusters[c], batch.sums,
               [&](std::size_t j, double sum) { batch.spare(c, j) = sum; });
    adopt_direction(team, batch, c);
  }
};

/// An item is one row of the lower triangle of one chunk's scatter matrix.
struct ScatterRow {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t item) {
    const Chunk chunk = batch.chunks[item / batch.features()];
    const std::size_t row = item % batch.features();
    const float* mean = batch.means.row(chunk.cluster);
    const std::size_t columns = round_up(row + 1, 8);  // Whole vectors cost less than ragged ones.
    team.template column_sums<float>(
        chunk.size, columns < batch.features() ? columns : batch.features(),
        [&](std::size_t i, std::size_t j, float sum) {
          const float* sample = batch.sample(chunk.begin + i);
          return std::fma(sample[row] - mean[row], sample[j] - mean[j], sum);
        },
        [&](std::size_t j, float sum) { batch.scatters(item, j) = sum; });
  }
};

/// Gathers the covariance in the matrix of the cluster's first chunk, and runs the power method.
struct IterateCovariance {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Cluster cluster = batch.clusters[c];
    const std::size_t features = batch.features();
    float* matrix = batch.scatters.row(cluster.first_chunk * features);
    team.for_each(features * features, [&](std::size_t entry) {
      const std::size_t row = entry / features;
      const std::size_t column = entry % features;
      if (column > row) return;
      double sum = 0;
      for (std::int32_t i = 0; i < cluster.chunks; ++i) {
        sum += matrix[i * features * features + entry];
      }
      matrix[entry] = matrix[column * features + row] = static_cast<float>(sum / cluster.size);
    });
    const float* direction = batch.directions.row(c);
    for (std::size_t step = 0; step < kPowerSteps; ++step) {
      team.template column_sums<float>(
          features, features,
          [&](std::size_t i, std::size_t j, float sum) {
            return std::fma(direction[i], matrix[i * features + j], sum);
          },
          [&](std::size_t j, float sum) { batch.spare(c, j) = sum; });
      adopt_direction(team, batch, c);
    }
  }
};

/// Ranks the samples of a chunk that lie below the plane. Double precision parts even samples that
/// differ in their last bit.
struct RankChunk {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Chunk chunk = batch.chunks[c];
    const double* mean = batch.exact_means.row(chunk.cluster);
    const float* direction = batch.directions.row(chunk.cluster);
    team.template row_sums<double>(
        chunk.size, batch.features(),
        [&](std::size_t i, std::size_t j, double sum) {
          const double offset = batch.sample(chunk.begin + i)[j] - mean[j];
          return std::fma(offset, static_cast<double>(direction[j]), sum);
        },
        [&](std::size_t i, double sum) {
          const std::size_t place = chunk.begin + i;
          batch.ranks[place] = batch.below[place] = sum < 0;
          batch.old_order[place] = batch.order[place];
        });
    team.prefix_sum(batch.ranks + chunk.begin, chunk.size, batch.chunk_ranks[c]);
  }
};

struct RankCluster {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Cluster cluster = batch.clusters[c];
    team.prefix_sum(batch.chunk_ranks + cluster.first_chunk, cluster.chunks, batch.below_counts[c]);
  }
};

/// Moves the samples below the plane to the front of their cluster, keeping both sides in order.
struct MoveChunk {
  template <class Team>
  SWATHE_HOST_DEVICE static void run(const Team& team, const Batch& batch, std::size_t c) {
    const Chunk chunk = batch.chunks[c];
    team.for_each(chunk.size, [&](std::size_t i) {
      const std::size_t place = chunk.begin + i;
      const std::size_t rank = batch.chunk_ranks[c] + batch.ranks[place];
      const std::size_t target = batch.below[place] != 0
                                     ? batch.clusters[chunk.cluster].begin + rank
                                     : place - rank + batch.below_counts[chunk.cluster];
      batch.order[target] = batch.old_order[place];
    });
  }
};

/// `launch(Step{}, items)` runs a step with a team for each item.
template <class Launch>
void summarize_with(const Launch& launch, const Batch& batch) {
  launch(SumChunk{}, batch.chunk_count);
  launch(SummarizeCluster{}, batch.cluster_count);
}

template <class Launch>
void split_with(const Launch& launch, const Batch& batch, ComponentMethod method) {
  summarize_with(launch, batch);
  launch(StartDirection{}, batch.cluster_count);
  if (method == ComponentMethod::covariance) {
    launch(ScatterRow{}, batch.chunk_count * batch.features());
    launch(IterateCovariance{}, batch.cluster_count);
  } else {
    for (std::size_t step = 0; step < kEmSteps; ++step) {
      launch(PullChunk{}, batch.chunk_count);
      launch(TurnDirection{}, batch.cluster_count);
    }
  }
  launch(RankChunk{}, batch.chunk_count);
  launch(RankCluster{}, batch.cluster_count);
  launch(MoveChunk{}, batch.chunk_count);
}

}  // namespace swathe::kernels::vq
