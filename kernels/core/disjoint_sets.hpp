#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace swathe::kernels {

/// Union-find. A set is known by its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t members) : parents_(members), sets_(members) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t sets() const { return sets_; }

  std::int32_t find(std::int32_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  /// False if the two were in one set already.
  bool join(std::int32_t a, std::int32_t b) {
    a = find(a);
    b = find(b);
    if (a == b) return false;
    parents_[std::max(a, b)] = std::min(a, b);
    --sets_;
    return true;
  }

 private:
  std::vector<std::int32_t> parents_;
  std::size_t sets_;
};

}  // namespace swathe::kernels
