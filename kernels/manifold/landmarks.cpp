#include "kernels/manifold/landmarks.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>
#include <utility>

#include "kernels/core/random.hpp"

namespace swathe::kernels {
namespace {

constexpr float kEverywhere = std::numeric_limits<float>::infinity();

/// The landmarks so far, and each node's geodesic to the nearest.
class Coverage {
 public:
  explicit Coverage(GraphView graph) : graph_(graph), nearest_(graph.nodes(), kEverywhere) {}

  const std::vector<std::int32_t>& landmarks() const { return landmarks_; }
  const std::vector<float>& nearest() const { return nearest_; }

  void add(std::int32_t landmark) {
    landmarks_.push_back(landmark);
    nearest_[landmark] = 0;
    frontier_.emplace(0, landmark);
  }

  /// Dijkstra's search, as far as `radius`. It stops where an older landmark is as near, so the
  /// search from the n-th visits about one node in n.
  void spread(float radius) {
    while (!frontier_.empty() && frontier_.top().first <= radius) {
      const auto [path, node] = frontier_.top();
      frontier_.pop();
      if (path > nearest_[node]) continue;
      for (std::int32_t edge = graph_.offsets[node]; edge < graph_.offsets[node + 1]; ++edge) {
        const std::int32_t target = graph_.targets[edge];
        const float onward = path + graph_.lengths[edge];
        if (onward >= nearest_[target]) continue;
        nearest_[target] = onward;
        frontier_.emplace(onward, target);
      }
    }
  }

 private:
  using Visit = std::pair<float, std::int32_t>;

  GraphView graph_;
  std::vector<std::int32_t> landmarks_;
  std::vector<float> nearest_;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> frontier_;
};

/// Draws nodes in proportion to their squared geodesics, which only ever shrink. So it can keep an
/// old table of chances, and reject a ticket that falls in the part a node has since lost.
class Lottery {
 public:
  /// Nothing, once every node lies on a landmark.
  std::optional<std::int32_t> draw(const std::vector<float>& nearest, Random& random) {
    constexpr int kTriesPerTable = 16;
    for (;; tabulate(nearest)) {
      if (starts_.empty()) continue;
      if (starts_.back() == 0) return std::nullopt;
      for (int attempt = 0; attempt < kTriesPerTable; ++attempt) {
        const double ticket = random.uniform() * starts_.back();
        const auto start = std::upper_bound(starts_.begin(), starts_.end() - 1, ticket) - 1;
        const auto node = static_cast<std::int32_t>(start - starts_.begin());
        if (ticket - *start < square(nearest[node])) return node;
      }
    }
  }

 private:
  static double square(double path) { return path * path; }

  void tabulate(const std::vector<float>& nearest) {
    starts_.resize(nearest.size() + 1);
    std::transform_inclusive_scan(nearest.begin(), nearest.end(), starts_.begin() + 1, std::plus(),
                                  square, 0.0);
  }

  std::vector<double> starts_;  // Of each node's share of the tickets, then their total.
};

}  // namespace

std::vector<std::int32_t> choose_landmarks(GraphView graph, std::size_t count, std::uint64_t seed) {
  Random random(seed);
  Coverage coverage(graph);
  // The first searches would each cross most of the graph, so those landmarks are drawn evenly and
  // share one. Spreading no distance is enough to rule out their duplicates.
  for (std::size_t draw = 0; draw < divide_up(count, 4); ++draw) {
    const auto node = static_cast<std::int32_t>(random.below(graph.nodes()));
    if (coverage.nearest()[node] > 0) coverage.add(node);
    coverage.spread(0);
  }
  for (Lottery lottery; coverage.landmarks().size() < count;) {
    coverage.spread(kEverywhere);
    const std::optional<std::int32_t> node = lottery.draw(coverage.nearest(), random);
    if (!node) break;
    coverage.add(*node);
  }
  return coverage.landmarks();
}

}  // namespace swathe::kernels
