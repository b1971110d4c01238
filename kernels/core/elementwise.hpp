#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/parallel.hpp"

namespace swathe::kernels {

/// Defined in elementwise.cuh. A CUDA file instantiates it for each step.
template <class Step>
void launch_for_each(const Executor& exec, std::size_t count, const Step& step);

/// Calls `step(item)`, a SWATHE_HOST_DEVICE function, for each item below `count` in any order. It
/// serves the primitives that are too simple to gain from a form for each back end.
template <class Step>
void for_each(const Executor& exec, std::size_t count, const Step& step) {
  if constexpr (kWithCuda) {
    if (exec.on_gpu()) return launch_for_each(exec, count, step);
  }
  constexpr std::size_t kItemsAtOnce = 8192;
  parallel_for(exec, divide_up(count, kItemsAtOnce), [&](std::size_t run, std::size_t) {
    const Step own = step;  // A copy, which the step's writes cannot alias.
    const std::size_t end = std::min(count, (run + 1) * kItemsAtOnce);
    for (std::size_t item = run * kItemsAtOnce; item < end; ++item) own(item);
  });
}

}  // namespace swathe::kernels
