#include <type_traits>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/core/team.hpp"
#include "kernels/quantize/cluster_steps.hpp"

namespace swathe::kernels::vq {
namespace {

auto launcher(const Executor& exec, const Batch& batch) {
  return [&]<class Step>(Step, std::size_t items) {
    parallel_for(exec, items, [&](std::size_t item, std::size_t) {
      // This step goes down the columns of scattered rows, and would wait for each in turn.
      if constexpr (std::is_same_v<Step, SumChunk>) {
        const Chunk chunk = batch.chunks[item];
        for (std::int32_t i = 0; i < chunk.size; ++i)
          simd::prefetch(batch.sample(chunk.begin + i), batch.features());
      }
      Step::run(ThreadTeam{}, batch, item);
    });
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
