#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/core/executor.hpp"

namespace swathe::kernels {

std::size_t vote_scratch_bytes(std::size_t pixels);

/// Primitive: gives every pixel the commonest label of its region; a tie goes to the lower label.
/// A region is named by the index of one of its pixels. A pixel in none (negative) gets kNoData.
void vote_in_regions(Executor& exec, std::span<const std::int32_t> regions,
                     std::span<Label> labels);

}  // namespace swathe::kernels
