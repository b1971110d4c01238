#include "kernels/core/team.cuh"
#include "kernels/quantize/cluster_steps.hpp"

namespace swathe::kernels::vq {
namespace {

constexpr unsigned kThreads = 256;

template <class Step>
__global__ void __launch_bounds__(kThreads) step_kernel(Batch batch) {
  Step::run(cuda::BlockTeam{}, batch, blockIdx.x);
}

struct Launcher {
  const Executor& exec;
  const Batch& batch;

  template <class Step>
  void operator()(Step, std::size_t items) const {
    cuda::launch(exec, step_kernel<Step>, {static_cast<unsigned>(items), kThreads}, batch);
  }
};

}  // namespace

void summarize(OnCuda, const Executor& exec, const Batch& batch) {
  summarize_with(Launcher{exec, batch}, batch);
}

void split(OnCuda, const Executor& exec, const Batch& batch, ComponentMethod method) {
  split_with(Launcher{exec, batch}, batch, method);
}

}  // namespace swathe::kernels::vq
