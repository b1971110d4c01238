#include "kernels/core/elementwise.cuh"
#include "kernels/segment/blocks_steps.hpp"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const ListMeanStep&);
template void launch_for_each(const Executor&, std::size_t, const PointAtRowStep&);

}  // namespace swathe::kernels
