#pragma once

#include <cstddef>

/// Marks a function that both back ends compile, so that its arithmetic is written once.
#ifdef __CUDACC__
#define SWATHE_HOST_DEVICE __host__ __device__
#else
#define SWATHE_HOST_DEVICE
#endif

namespace swathe::kernels {

SWATHE_HOST_DEVICE constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

SWATHE_HOST_DEVICE constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace swathe::kernels
