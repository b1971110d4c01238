#include "kernels/core/elementwise.cuh"
#include "kernels/spectral/band_probe.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const BandFaultStep&);

}  // namespace swathe::kernels
