#include "kernels/classify/scores_steps.hpp"
#include "kernels/core/elementwise.cuh"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const PickClassStep&);
template void launch_for_each(const Executor&, std::size_t, const ScoreLabelStep&);

}  // namespace swathe::kernels
