#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/core/random.hpp"
#include "kernels/core/views.hpp"

namespace swathe::test {

inline std::vector<kernels::Label> random_labels(std::size_t count, std::size_t classes,
                                                 std::uint64_t seed) {
  kernels::Random random(seed);
  std::vector<kernels::Label> labels(count);
  for (kernels::Label& label : labels) label = 1 + random.below(classes);
  return labels;
}

/// The indices of the `count` least distances, least first.
inline std::vector<std::size_t> least(const std::vector<double>& distances, std::size_t count) {
  std::vector<std::size_t> order(distances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return distances[i]; });
  order.resize(std::min(count, order.size()));
  return order;
}

inline kernels::Label naive_vote(const std::vector<double>& distances,
                                 std::span<const kernels::Label> labels, std::size_t count) {
  const std::vector<std::size_t> voters = least(distances, count);
  std::map<kernels::Label, int> votes;
  for (const std::size_t voter : voters) ++votes[labels[voter]];
  return labels[*std::ranges::max_element(voters, {},
                                          [&](std::size_t i) { return votes[labels[i]]; })];
}

}  // namespace swathe::test
