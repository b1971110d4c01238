#pragma once

#include <limits>
#include <string_view>

#include "kernels/core/dispatch.hpp"
#include "kernels/manifold/graph.hpp"

namespace swathe::kernels {

inline constexpr float kUnreached = std::numeric_limits<float>::infinity();
inline constexpr std::string_view kShortestPathsTask = "shortest paths";

/// Everything is in the executor's memory.
void relax_paths(OnCpu, Executor& exec, GraphView graph, std::span<const std::int32_t> sources,
                 MatrixView<float> paths);
void relax_paths(OnCuda, Executor& exec, GraphView graph, std::span<const std::int32_t> sources,
                 MatrixView<float> paths);

}  // namespace swathe::kernels
