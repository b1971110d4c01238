#include "config/sections.hpp"

namespace swathe::config {

void read_compute(Settings& settings, kernels::ExecutorOptions& compute) {
  using kernels::Backend;
  std::string name(to_string(compute.backend));
  settings.choice("compute.backend", name, {"auto", "cpu", "cuda"});
  for (const Backend backend : {Backend::automatic, Backend::cpu, Backend::cuda}) {
    if (name == to_string(backend)) compute.backend = backend;
  }
  settings.count("compute.threads", compute.threads, 0, 1024);
  settings.count("compute.multiprocessors", compute.multiprocessors, 0, 1024);
}

}  // namespace swathe::config
