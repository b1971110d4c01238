#include "kernels/core/parallel.hpp"
#include "kernels/core/team.hpp"
#include "kernels/quantize/cluster_steps.hpp"

namespace swathe::kernels::vq {
namespace {

auto launcher(const Executor& exec, const Batch& batch) {
  return [&]<class Step>(Step, std::size_t items) {
    parallel_for(exec, items,
                 [&](std::size_t item, std::size_t) { Step::run(ThreadTeam{}, batch, item); });
  };
}

}  // namespace

void summarize(OnCpu, const Executor& exec, const Batch& batch) {
  summarize_with(launcher(exec, batch), batch);
}

void split(OnCpu, const Executor& exec, const Batch& batch, ComponentMethod method) {
  split_with(launcher(exec, batch), batch, method);
}

}  // namespace swathe::kernels::vq
