#include "kernels/classify/labels_steps.hpp"
#include "kernels/core/elementwise.cuh"

namespace swathe::kernels {

template void launch_for_each(const Executor&, std::size_t, const GatherStep<Label>&);
template void launch_for_each(const Executor&, std::size_t, const GatherStep<std::uint8_t>&);
template void launch_for_each(const Executor&, std::size_t, const ClearStep<Label>&);
template void launch_for_each(const Executor&, std::size_t, const ClearStep<std::uint8_t>&);
template void launch_for_each(const Executor&, std::size_t, const FamiliarityStep&);

}  // namespace swathe::kernels
