#include <algorithm>

#include "kernels/core/cuda.cuh"
#include "kernels/manifold/shortest_paths_backends.hpp"

namespace swathe::kernels {
namespace {

/// Few enough that a batch's paths tend to stay in the cache.
constexpr std::size_t kBatchSources = 256;
constexpr int kSweepsBetweenChecks = 16;

/// A warp takes one node and one group of 32 sources, a source to a lane.
struct Batch {
  GraphView graph;
  std::span<const std::int32_t> sources;
  float* paths;        // The batch's first column.
  std::size_t stride;  // From a node's row to the next.
  /// For each node and group, the last sweep that must relax it. It only ever rises, so a warp
  /// never erases what another has asked for.
  MatrixView<int> due;
  int* last_change;  // The last sweep that shortened a path.
};

struct Place {
  std::size_t node;
  std::size_t group;
  std::size_t column;

  __device__ explicit Place(const Batch& batch)
      : node(cuda::thread_index() / cuda::kWarpSize / batch.due.cols),
        group(cuda::thread_index() / cuda::kWarpSize % batch.due.cols),
        column(group * cuda::kWarpSize + threadIdx.x % cuda::kWarpSize) {}
};

__global__ void start_paths(Batch batch) {
  const Place place(batch);
  if (place.node >= batch.due.rows || place.column >= batch.sources.size()) return;
  const bool is_source = static_cast<std::size_t>(batch.sources[place.column]) == place.node;
  batch.paths[place.node * batch.stride + place.column] = is_source ? 0 : kUnreached;
}

/// Relaxes in place. A neighbour's path may be read before or after it shortens in this sweep;
/// either is a real path, and the neighbour then makes this node due again.
__global__ void sweep_paths(Batch batch, int sweep) {
  const Place place(batch);
  if (place.node >= batch.due.rows) return;
  // The vote keeps the warp together even if the entry rises while its lanes read it.
  if (!__any_sync(cuda::kWholeWarp, batch.due(place.node, place.group) >= sweep)) return;
  const int first = batch.graph.offsets[place.node];
  const int end = batch.graph.offsets[place.node + 1];

  bool shorter = false;
  if (place.column < batch.sources.size()) {
    float* column = batch.paths + place.column;
    const float before = column[place.node * batch.stride];
    float best = before;
#pragma unroll 4
    for (int edge = first; edge < end; ++edge) {
      best = fminf(best, __ldcg(column + batch.graph.targets[edge] * batch.stride) +
                             batch.graph.lengths[edge]);
    }
    shorter = best < before;
    if (shorter) column[place.node * batch.stride] = best;
  }
  if (!__any_sync(cuda::kWholeWarp, shorter)) return;

  const int lane = threadIdx.x % cuda::kWarpSize;
  for (int edge = first + lane; edge < end; edge += cuda::kWarpSize) {
    batch.due(batch.graph.targets[edge], place.group) = sweep + 1;
  }
  if (lane == 0 && *batch.last_change != sweep) *batch.last_change = sweep;
}

void solve(Executor& exec, const Batch& batch) {
  const cuda::Grid grid = cuda::grid_for(batch.due.size() * cuda::kWarpSize);
  const std::span last_change(batch.last_change, 1);
  exec.zero(batch.due.flat());
  exec.zero(last_change);
  cuda::launch(exec, start_paths, grid, batch);
  int sweep = 0;
  do {
    for (int i = 0; i < kSweepsBetweenChecks; ++i) {
      cuda::launch(exec, sweep_paths, grid, batch, sweep++);
    }
  } while (exec.download(last_change)[0] == sweep - 1);
}

}  // namespace

void relax_paths(OnCuda, Executor& exec, GraphView graph, std::span<const std::int32_t> sources,
                 MatrixView<float> paths) {
  const Buffer<int> due = exec.allocate<int>(graph.nodes(), kBatchSources / cuda::kWarpSize);
  const Buffer<int> last_change = exec.allocate<int>(1);
  for (std::size_t first = 0; first < sources.size(); first += kBatchSources) {
    const std::size_t width = std::min(kBatchSources, sources.size() - first);
    solve(exec, {.graph = graph,
                 .sources = sources.subspan(first, width),
                 .paths = paths.data + first,
                 .stride = paths.cols,
                 .due = {due.data(), graph.nodes(), divide_up(width, cuda::kWarpSize)},
                 .last_change = last_change.data()});
    exec.report_progress(kShortestPathsTask,
                         static_cast<double>(first + width) / static_cast<double>(sources.size()));
  }
}

}  // namespace swathe::kernels
