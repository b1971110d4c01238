#include "kernels/core/elementwise.cuh"
#include "kernels/segment/region_spectra_steps.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const CountFirstsStep&);
template void launch_for_each(const Executor&, std::size_t, const NumberFirstsStep&);
template void launch_for_each(const Executor&, std::size_t, const NumberOthersStep&);
template void launch_for_each(const Executor&, std::size_t, const AddToRegionsStep&);
template void launch_for_each(const Executor&, std::size_t, const AverageRegionsStep&);

}  // namespace swathe::kernels
