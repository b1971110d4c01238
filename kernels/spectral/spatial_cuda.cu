#include "kernels/core/elementwise.cuh"
#include "kernels/spectral/spatial_steps.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const SmoothStep&);
template void launch_for_each(const Executor&, std::size_t, const BinStep&);

}  // namespace swathe::kernels
