#include "kernels/core/elementwise.cuh"
#include "kernels/core/team.cuh"
#include "kernels/spectral/background_backends.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const background::FadeStep&);
template void launch_for_each(const Executor&, std::size_t, const background::PanelStep&);
template void launch_for_each(const Executor&, std::size_t, const background::SmallPatchStep&);
template void launch_for_each(const Executor&, std::size_t, const background::LargePatchStep&);

namespace background {
namespace {

constexpr unsigned kThreads = 256;

__global__ void __launch_bounds__(kThreads) whiten_kernel(Whitening job) {
  whiten(cuda::BlockTeam{}, job);
}

}  // namespace

void run_whitening(OnCuda, Executor& exec, const Whitening& job) {
  cuda::launch(exec, whiten_kernel, {1, kThreads}, job);
}

}  // namespace background
}  // namespace swathe::kernels
