#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

struct Edge {
  std::int32_t from = 0;  ///< Always the lower index.
  std::int32_t to = 0;
  float squared_length = 0;

  bool operator==(const Edge&) const = default;
};

/// Job: the shortest edges that join the points into one piece, given the edges that they have
/// already. With none, that is their minimum spanning tree. Memory is linear in the points.
std::vector<Edge> spanning_edges(Executor& exec, MatrixView<const float> points,
                                 std::span<const Edge> existing = {});

}  // namespace swathe::kernels
