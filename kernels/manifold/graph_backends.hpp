#pragma once

#include "kernels/core/dispatch.hpp"
#include "kernels/manifold/graph.hpp"

namespace swathe::kernels {

/// `edges` is in the executor's memory.
Graph compress_edges(OnCpu, Executor& exec, std::size_t nodes, std::span<const Edge> edges);
Graph compress_edges(OnCuda, Executor& exec, std::size_t nodes, std::span<const Edge> edges);

}  // namespace swathe::kernels
