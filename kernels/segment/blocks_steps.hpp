#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/segment/sections.hpp"

namespace swathe::kernels {

/// Gives each region the next free row, and notes it as the region's slot.
struct ListMeanStep {
  RegionMap map;
  std::int32_t* row_count;
  MatrixView<float> means;

  SWATHE_HOST_DEVICE void operator()(std::size_t pixel) const {
    if (map.regions[pixel] != static_cast<std::int32_t>(pixel)) return;
#ifdef __CUDA_ARCH__
    const std::int32_t row = atomicAdd(row_count, 1);
#else
    const std::int32_t row = __atomic_fetch_add(row_count, 1, __ATOMIC_RELAXED);
#endif
    map.slots[pixel] = row;
    for (std::size_t band = 0; band < means.cols; ++band) means(row, band) = map.means(pixel, band);
  }
};

struct PointAtRowStep {
  RegionMap map;

  SWATHE_HOST_DEVICE void operator()(std::size_t pixel) const {
    if (map.regions[pixel] != kNoRegion) map.regions[pixel] = map.slots[map.regions[pixel]];
  }
};

}  // namespace swathe::kernels
