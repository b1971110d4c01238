#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/manifold/graph.hpp"

namespace swathe::kernels {

/// Up to `count` nodes of a connected graph in host memory, no two at the same place.
///
/// A quarter are drawn evenly. Each of the rest is drawn with a chance in proportion to its squared
/// geodesic to the nearest one so far, as k-means++ draws centres. That reaches small clusters,
/// without spending every landmark on outliers as taking the farthest node does.
std::vector<std::int32_t> choose_landmarks(GraphView graph, std::size_t count, std::uint64_t seed);

}  // namespace swathe::kernels
