#include "kernels/core/elementwise.cuh"
#include "kernels/spectral/band_math_steps.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const BandMathStep&);

}  // namespace swathe::kernels
