#pragma once

#include <cstdint>
#include <span>

#include "kernels/manifold/graph.hpp"

namespace swathe::kernels {

/// Job: the length of the shortest path to each node (a row) from each source (a column), infinite
/// if there is none. The sources are in host memory; the graph and the result in the executor's.
///
/// Many sources are relaxed at once until nothing changes. Rounded addition is monotonic, so that
/// state is unique: the result is the same to the bit in any order of work, on either back end.
Buffer<float> shortest_paths(Executor& exec, GraphView graph,
                             std::span<const std::int32_t> sources);

}  // namespace swathe::kernels
