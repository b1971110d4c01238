#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/segment/rhseg.hpp"

namespace swathe::test {

/// RHSEG straight from its definition, in double, comparing every pair at every merge.
std::vector<std::int32_t> naive_rhseg(const kernels::ImageView& image,
                                      const kernels::RhsegOptions& options);

/// 1 for two labellings with the same regions, and about 0 for unrelated ones.
double adjusted_rand_index(std::span<const std::int32_t> a, std::span<const std::int32_t> b);

}  // namespace swathe::test
