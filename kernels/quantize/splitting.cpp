#include "kernels/quantize/splitting.hpp"

#include <algorithm>
#include <queue>

// How a cluster splits does not depend on when. So rather than one at a time, each round splits all
// that can still be among the worst. Some splits turn out not to be needed; the result is the same.
namespace swathe::kernels::vq {
namespace {

struct Node {
  Range range;
  double error = 0;             ///< 0 where it cannot be split.
  std::size_t first_child = 0;  ///< 0 until it is split; the second child follows the first.
};

struct Walk {
  std::vector<std::size_t> unsplit;  ///< Chosen for a split that is yet to be made, worst first.
  std::vector<Range> leaves;         ///< The result, if nothing is unsplit.
  std::size_t splits = 0;            ///< Chosen and made.
};

/// Chooses the worst cluster `count` - 1 times over, as far as the tree is known.
Walk walk(const std::vector<Node>& tree, std::size_t count) {
  const auto better = [&](std::size_t a, std::size_t b) {
    if (tree[a].error != tree[b].error) return tree[a].error < tree[b].error;
    return tree[a].range.begin > tree[b].range.begin;
  };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(better)> open(better);
  open.push(0);
  Walk result;
  while (result.splits + result.unsplit.size() + 1 < count && !open.empty()) {
    const std::size_t worst = open.top();
    if (tree[worst].error == 0) break;
    open.pop();
    if (tree[worst].first_child == 0) {
      result.unsplit.push_back(worst);
    } else {
      ++result.splits;
      open.push(tree[worst].first_child);
      open.push(tree[worst].first_child + 1);
    }
  }
  for (; !open.empty(); open.pop()) result.leaves.push_back(tree[open.top()].range);
  return result;
}

void split_nodes(Clusters& clusters, std::span<const std::size_t> nodes, std::vector<Node>& tree) {
  std::vector<Range> ranges;
  for (const std::size_t node : nodes) ranges.push_back(tree[node].range);
  const std::vector<std::int32_t> first_sizes = clusters.split(ranges);

  std::vector<Range> children;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto [begin, size] = ranges[i];
    if (first_sizes[i] == 0 || first_sizes[i] == size) {
      tree[nodes[i]].error = 0;
      continue;
    }
    tree[nodes[i]].first_child = tree.size() + children.size();
    children.push_back({begin, first_sizes[i]});
    children.push_back({begin + first_sizes[i], size - first_sizes[i]});
  }
  const std::vector<double> errors = clusters.errors(children);
  for (std::size_t i = 0; i < children.size(); ++i) tree.push_back({children[i], errors[i]});
}

}  // namespace

std::vector<Range> split_worst_first(const Executor& exec, Clusters& clusters, std::size_t samples,
                                     std::size_t count) {
  const Range all{0, static_cast<std::int32_t>(samples)};
  std::vector<Node> tree{{all, clusters.errors({&all, 1})[0]}};
  Walk state = walk(tree, count);
  while (!state.unsplit.empty()) {
    exec.report_progress("splitting clusters", static_cast<double>(state.splits) / count);
    state.unsplit.resize(std::min(state.unsplit.size(), clusters.most_splits()));
    split_nodes(clusters, state.unsplit, tree);
    state = walk(tree, count);
  }
  exec.report_progress("splitting clusters", 1);
  std::ranges::sort(state.leaves, {}, &Range::begin);
  return state.leaves;
}

}  // namespace swathe::kernels::vq
