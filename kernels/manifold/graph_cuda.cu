#include <algorithm>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include "kernels/core/cuda.cuh"
#include "kernels/manifold/graph_backends.hpp"

namespace swathe::kernels {
namespace {

/// Edges with a direction. A key is source * 2^32 + target, so sorted keys are compressed rows.
struct Arcs {
  std::uint64_t* keys;
  float* lengths;

  Arcs(BumpAllocator& allocator, int count)
      : keys(allocator.take<std::uint64_t>(count).data),
        lengths(allocator.take<float>(count).data) {}
};

struct Workspace {
  Arcs arcs;
  Arcs sorted;
  int* distinct_count;

  Workspace(BumpAllocator& allocator, int count)
      : arcs(allocator, count),
        sorted(allocator, count),
        distinct_count(allocator.take<int>(1).data) {}
};

__device__ std::uint64_t arc_key(std::uint64_t source, std::uint64_t target) {
  return source << 32U | target;
}

__global__ void write_both_directions(std::span<const Edge> edges, Arcs arcs) {
  const std::size_t index = cuda::thread_index();
  if (index >= 2 * edges.size()) return;
  const Edge edge = edges[index / 2];
  arcs.keys[index] = index % 2 == 0 ? arc_key(edge.from, edge.to) : arc_key(edge.to, edge.from);
  arcs.lengths[index] = sqrtf(edge.squared_length);
}

__global__ void write_targets(const std::uint64_t* keys, std::span<std::int32_t> targets) {
  const std::size_t index = cuda::thread_index();
  if (index < targets.size()) targets[index] = static_cast<std::int32_t>(keys[index] & UINT32_MAX);
}

__global__ void find_offsets(const std::uint64_t* keys, int count,
                             std::span<std::int32_t> offsets) {
  const std::size_t node = cuda::thread_index();
  if (node >= offsets.size()) return;
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = low + (high - low) / 2;
    if (keys[middle] < arc_key(node, 0)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  offsets[node] = low;
}

/// CUB's algorithms are called twice: without memory, they say how much they need.
template <class Algorithm>
void run_cub(Executor& exec, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  cuda::check(algorithm(nullptr, bytes), "building a graph");
  const Arena::Loan loan(exec.scratch(), round_up(bytes + 1, kAlignmentBytes));
  cuda::check(algorithm(loan.memory(), bytes), "building a graph");
}

/// Leaves the result in `work.arcs`, and returns how many there are.
int sort_and_drop_repeats(Executor& exec, const Workspace& work, int count) {
  if (count == 0) return 0;
  run_cub(exec, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, work.arcs.keys, work.sorted.keys,
                                           work.arcs.lengths, work.sorted.lengths, count, 0, 64,
                                           cuda::stream(exec));
  });
  run_cub(exec, [&](void* memory, std::size_t& bytes) {
    return cub::DeviceSelect::UniqueByKey(memory, bytes, work.sorted.keys, work.sorted.lengths,
                                          work.arcs.keys, work.arcs.lengths, work.distinct_count,
                                          count, cuda::stream(exec));
  });
  return exec.download(std::span(work.distinct_count, 1))[0];
}

}  // namespace

Graph compress_edges(OnCuda, Executor& exec, std::size_t nodes, std::span<const Edge> edges) {
  const int count = static_cast<int>(2 * edges.size());
  const Borrowed<Workspace> work(exec.scratch(), count);
  cuda::launch(exec, write_both_directions, cuda::grid_for(count), edges, work->arcs);
  const int kept = sort_and_drop_repeats(exec, *work, count);

  Graph graph{exec.allocate<std::int32_t>(nodes + 1), exec.allocate<std::int32_t>(kept),
              exec.allocate<float>(kept)};
  cuda::launch(exec, find_offsets, cuda::grid_for(nodes + 1), work->arcs.keys, kept,
               graph.offsets.flat());
  cuda::launch(exec, write_targets, cuda::grid_for(kept), work->arcs.keys, graph.targets.flat());
  exec.copy(std::span(work->arcs.lengths, kept), graph.lengths.data());
  exec.wait();
  return graph;
}

}  // namespace swathe::kernels
