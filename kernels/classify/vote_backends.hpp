#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "kernels/core/dispatch.hpp"

namespace swathe::kernels {

/// Votes are counted in a hash table of (region, label) pairs, so memory does not grow with the
/// number of classes. All three arrays start as zeros.
struct Ballot {
  MatrixView<std::uint32_t> first_voters;  ///< The table: 1 + the first pixel with each pair.
  MatrixView<std::uint32_t> counts;        ///< At each pair's first pixel.
  MatrixView<unsigned long long> leaders;  ///< For each region; the type is CUDA's for atomics.

  Ballot(BumpAllocator& allocator, std::size_t pixels)
      : first_voters(allocator.take<std::uint32_t>(std::bit_ceil(2 * pixels))),
        counts(allocator.take<std::uint32_t>(pixels)),
        leaders(allocator.take<unsigned long long>(pixels)) {}

  /// `Atomics` has claim (compare 0 and swap), increment and raise.
  template <class Atomics>
  SWATHE_HOST_DEVICE void cast(std::uint32_t pixel, const std::int32_t* regions,
                               const Label* labels) const {
    const std::int32_t region = regions[pixel];
    if (region < 0) return;
    const Label label = labels[pixel];
    const std::uint64_t hash = (std::uint64_t(region) << 16U | label) * 0x9E3779B97F4A7C15U;
    for (std::size_t place = hash >> 32U;; ++place) {
      const std::uint32_t held =
          Atomics::claim(first_voters.data[place & (first_voters.rows - 1)], pixel + 1);
      const std::uint32_t first = held == 0 ? pixel : held - 1;
      if (regions[first] != region || labels[first] != label) continue;
      const unsigned long long count = Atomics::increment(counts.data[first]);
      Atomics::raise(leaders.data[region], count << 16U | static_cast<Label>(~label));
      return;
    }
  }

  SWATHE_HOST_DEVICE Label winner(std::int32_t region) const {
    return region < 0 ? kNoData : static_cast<Label>(~leaders.data[region]);
  }
};

void count_votes(OnCpu, Executor& exec, const Ballot& ballot, const std::int32_t* regions,
                 std::span<Label> labels);
void count_votes(OnCuda, Executor& exec, const Ballot& ballot, const std::int32_t* regions,
                 std::span<Label> labels);

}  // namespace swathe::kernels
