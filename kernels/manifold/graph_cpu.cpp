#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/manifold/graph_backends.hpp"

namespace swathe::kernels {

Graph compress_edges(OnCpu, Executor& exec, std::size_t nodes, std::span<const Edge> edges) {
  std::vector<std::int32_t> starts(nodes + 1);
  for (const Edge& edge : edges) {
    ++starts[edge.from];
    ++starts[edge.to];
  }
  // Each entry marks the end of its row now, and its start once the row has filled backwards.
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::pair<std::int32_t, float>> arcs(2 * edges.size());
  for (const Edge& edge : edges) {
    arcs[--starts[edge.from]] = {edge.to, edge.squared_length};
    arcs[--starts[edge.to]] = {edge.from, edge.squared_length};
  }

  Buffer<std::int32_t> offsets = exec.allocate<std::int32_t>(nodes + 1);
  std::int32_t kept = 0;
  for (std::size_t node = 0; node < nodes; ++node) {
    const std::int32_t first = offsets.data()[node] = kept;
    std::sort(arcs.begin() + starts[node], arcs.begin() + starts[node + 1]);
    for (std::int32_t arc = starts[node]; arc < starts[node + 1]; ++arc) {
      if (kept == first || arcs[arc].first != arcs[kept - 1].first) arcs[kept++] = arcs[arc];
    }
  }
  offsets.data()[nodes] = kept;

  Graph graph{std::move(offsets), exec.allocate<std::int32_t>(kept), exec.allocate<float>(kept)};
  for (std::int32_t arc = 0; arc < kept; ++arc) {
    graph.targets.data()[arc] = arcs[arc].first;
    graph.lengths.data()[arc] = std::sqrt(arcs[arc].second);
  }
  return graph;
}

}  // namespace swathe::kernels
