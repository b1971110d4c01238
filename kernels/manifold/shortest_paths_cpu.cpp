#include <algorithm>
#include <array>
#include <vector>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/manifold/shortest_paths_backends.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kGroupSources = 32;
constexpr std::size_t kGroupVectors = kGroupSources / simd::kLanes;

/// A graph numbered breadth first. Neighbours then lie close in memory, and one sweep carries a
/// path along a whole chain, where a random order would carry it a step or two.
struct Renumbered {
  std::vector<std::int32_t> number;  // Of each original node.
  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> targets;
  std::vector<float> lengths;

  explicit Renumbered(GraphView graph) : number(graph.nodes(), -1) {
    targets.reserve(graph.targets.size());
    lengths.reserve(graph.lengths.size());
    std::vector<std::int32_t> queue;
    const auto visit = [&](std::int32_t node) {
      if (number[node] < 0) {
        number[node] = static_cast<std::int32_t>(queue.size());
        queue.push_back(node);
      }
      return number[node];
    };
    std::int32_t root = 0;
    for (std::size_t head = 0; head < graph.nodes(); ++head) {
      while (head == queue.size()) visit(root++);
      const std::int32_t node = queue[head];
      for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        targets.push_back(visit(graph.targets[edge]));
        lengths.push_back(graph.lengths[edge]);
      }
      offsets.push_back(static_cast<std::int32_t>(targets.size()));
    }
  }
};

/// The paths from one group of sources, a source to a lane.
struct Group {
  GraphView graph;
  MatrixView<float> paths;
  std::uint8_t* due;  // A neighbour has changed since the node was last relaxed.

  void wake_neighbors(std::size_t node) const {
    for (const std::int32_t target : graph.targets.subspan(
             graph.offsets[node], graph.offsets[node + 1] - graph.offsets[node])) {
      due[target] = 1;
    }
  }

  bool relax(std::size_t node) const {
    float* own = paths.data + node * kGroupSources;
    std::array<simd::Floats, kGroupVectors> best{};
    for (std::size_t v = 0; v < kGroupVectors; ++v) best[v] = simd::load(own + v * simd::kLanes);
    for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const float* other = paths.data + graph.targets[edge] * kGroupSources;
      const simd::Floats length = simd::splat(graph.lengths[edge]);
      for (std::size_t v = 0; v < kGroupVectors; ++v) {
        best[v] = simd::min(best[v], simd::load(other + v * simd::kLanes) + length);
      }
    }
    simd::Ints shorter{};
    for (std::size_t v = 0; v < kGroupVectors; ++v) {
      shorter |= best[v] < simd::load(own + v * simd::kLanes);
      simd::store(own + v * simd::kLanes, best[v]);
    }
    return simd::bits(shorter) != 0;
  }

  bool sweep(bool forwards) const {
    bool changed = false;
    for (std::size_t step = 0; step < paths.rows; ++step) {
      const std::size_t node = forwards ? step : paths.rows - 1 - step;
      if (due[node] == 0) continue;
      due[node] = 0;
      if (!relax(node)) continue;
      wake_neighbors(node);
      changed = true;
    }
    return changed;
  }

  void solve(std::span<const std::int32_t> sources, std::span<const std::int32_t> number) const {
    std::fill_n(paths.data, paths.size(), kUnreached);
    std::fill_n(due, paths.rows, 0);
    for (std::size_t lane = 0; lane < sources.size(); ++lane) {
      paths(number[sources[lane]], lane) = 0;
      wake_neighbors(number[sources[lane]]);
    }
    for (bool forwards = false; sweep(forwards);) forwards = !forwards;
  }
};

}  // namespace

void relax_paths(OnCpu, Executor& exec, GraphView graph, std::span<const std::int32_t> sources,
                 MatrixView<float> paths) {
  const Renumbered local(graph);
  const std::size_t nodes = graph.nodes();
  const std::size_t groups = divide_up(sources.size(), kGroupSources);
  // Groups go in rounds, between which the calling thread can report progress.
  const std::size_t round_groups = 8 * exec.threads();
  std::vector<Buffer<float>> tables(exec.threads());
  Matrix<std::uint8_t> due(exec.threads(), nodes);
  // The pages of a table that no thread uses are never touched.
  for (Buffer<float>& table : tables) table = exec.allocate<float>(nodes, kGroupSources);

  for (std::size_t done = 0; done < groups; done += round_groups) {
    const std::size_t count = std::min(round_groups, groups - done);
    parallel_for(exec, count, [&](std::size_t item, std::size_t thread) {
      const std::size_t first = (done + item) * kGroupSources;
      const std::size_t width = std::min(kGroupSources, sources.size() - first);
      const Group group{
          {local.offsets, local.targets, local.lengths}, tables[thread].view(), due.row(thread)};
      group.solve(sources.subspan(first, width), local.number);
      for (std::size_t node = 0; node < nodes; ++node) {
        std::copy_n(group.paths.row(local.number[node]), width, paths.row(node) + first);
      }
    });
    exec.report_progress(kShortestPathsTask,
                         static_cast<double>(done + count) / static_cast<double>(groups));
  }
}

}  // namespace swathe::kernels
