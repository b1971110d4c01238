#include "kernels/manifold/shortest_paths.hpp"

#include "kernels/core/require.hpp"
#include "kernels/manifold/shortest_paths_backends.hpp"

namespace swathe::kernels {

Buffer<float> shortest_paths(Executor& exec, GraphView graph,
                             std::span<const std::int32_t> sources) {
  for (const std::int32_t source : sources) {
    require(source >= 0 && static_cast<std::size_t>(source) < graph.nodes(), "source ", source,
            " is not among the ", graph.nodes(), " nodes");
  }
  const auto shared = exec.share(sources);
  Buffer<float> paths = exec.allocate<float>(graph.nodes(), sources.size());
  dispatch(exec,
           [&](auto backend) { relax_paths(backend, exec, graph, shared.flat(), paths.view()); });
  exec.wait();
  return paths;
}

}  // namespace swathe::kernels
