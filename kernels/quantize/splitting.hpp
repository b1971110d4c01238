#pragma once

#include <cstddef>
#include <vector>

#include "kernels/quantize/clusters.hpp"

namespace swathe::kernels::vq {

/// The clusters left by always splitting the one with the largest error, until there are `count`
/// or none can be split. They come in the order of their places.
std::vector<Range> split_worst_first(const Executor& exec, Clusters& clusters, std::size_t samples,
                                     std::size_t count);

}  // namespace swathe::kernels::vq
