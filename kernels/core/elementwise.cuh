#pragma once

#include <cstddef>

#include "kernels/core/cuda.cuh"

namespace swathe::kernels {

template <class Step>
__global__ void step_each(std::size_t count, Step step) {
  if (cuda::thread_index() < count) step(cuda::thread_index());
}

/// The GPU's half of for_each; see elementwise.hpp.
template <class Step>
void launch_for_each(const Executor& exec, std::size_t count, const Step& step) {
  cuda::launch(exec, step_each<Step>, cuda::grid_for(count), count, step);
}

}  // namespace swathe::kernels
