#include "kernels/manifold/landmarks.hpp"

#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "kernels/core/random.hpp"

namespace swathe::kernels {
namespace {

/// Dijkstra's search from a new landmark. It stops where an older landmark is as near, so the n-th
/// search visits about one node in n.
void claim_nodes(GraphView graph, std::int32_t landmark, std::vector<float>& nearest) {
  using Visit = std::pair<float, std::int32_t>;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> frontier;
  nearest[landmark] = 0;
  frontier.emplace(0, landmark);
  while (!frontier.empty()) {
    const auto [path, node] = frontier.top();
    frontier.pop();
    if (path > nearest[node]) continue;
    for (std::int32_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const std::int32_t target = graph.targets[edge];
      const float onward = path + graph.lengths[edge];
      if (onward >= nearest[target]) continue;
      nearest[target] = onward;
      frontier.emplace(onward, target);
    }
  }
}

/// Nothing, once every node lies on a landmark.
std::optional<std::int32_t> draw_far_node(const std::vector<float>& nearest, Random& random) {
  const auto square = [](double path) { return path * path; };
  double ticket = random.uniform() *
                  std::transform_reduce(nearest.begin(), nearest.end(), 0.0, std::plus<>(), square);
  std::optional<std::int32_t> drawn;
  for (std::size_t node = 0; node < nearest.size() && ticket >= 0; ++node) {
    if (nearest[node] > 0) drawn = static_cast<std::int32_t>(node);
    ticket -= square(nearest[node]);
  }
  return drawn;
}

}  // namespace

std::vector<std::int32_t> choose_landmarks(GraphView graph, std::size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<float> nearest(graph.nodes(), std::numeric_limits<float>::infinity());
  std::vector<std::int32_t> landmarks;
  std::optional<std::int32_t> next = static_cast<std::int32_t>(random.below(graph.nodes()));
  while (next && landmarks.size() < count) {
    landmarks.push_back(*next);
    claim_nodes(graph, *next, nearest);
    next = draw_far_node(nearest, random);
  }
  return landmarks;
}

}  // namespace swathe::kernels
