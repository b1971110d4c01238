#pragma once

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

inline constexpr bool kWithCuda = SWATHE_WITH_CUDA != 0;

/// Tags for the two overloads of a primitive, one in name_cpu.cpp and one in name_cuda.cu.
struct OnCpu {};
struct OnCuda {};

/// Calls `call` with the executor's tag. A build without CUDA never names the CUDA overload.
template <class Call>
decltype(auto) dispatch([[maybe_unused]] const Executor& exec, Call&& call) {
  if constexpr (kWithCuda) {
    if (exec.on_gpu()) return call(OnCuda{});
  }
  return call(OnCpu{});
}

}  // namespace swathe::kernels
