#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "kernels/segment/sections.hpp"

namespace swathe::kernels {

inline constexpr float kNoCost = std::numeric_limits<float>::infinity();

/// A cost, which is never negative, and a slot, packed so that integer order is by cost and then
/// by slot.
struct Choice {
  std::uint64_t bits = std::uint64_t{0x7F800000} << 32U | 0xFFFFFFFFU;  // No cost and slot -1.

  Choice() = default;
  SWATHE_HOST_DEVICE explicit Choice(std::uint64_t packed) : bits(packed) {}
  SWATHE_HOST_DEVICE Choice(float cost, int slot)
      : bits(std::uint64_t{__builtin_bit_cast(std::uint32_t, cost)} << 32U |
             static_cast<std::uint32_t>(slot)) {}

  SWATHE_HOST_DEVICE float cost() const {
    return __builtin_bit_cast(float, static_cast<std::uint32_t>(bits >> 32U));
  }
  SWATHE_HOST_DEVICE int slot() const { return static_cast<int>(bits); }
  SWATHE_HOST_DEVICE void lower_to(Choice other) { bits = other.bits < bits ? other.bits : bits; }
};

/// Each region's best partner among the later slots. When a partner is merged away the cost stays
/// as a lower bound, and the region is searched again only if that bound comes to the front.
struct Partners {
  static constexpr int kStale = -1;

  float* costs;
  int* slots;

  SWATHE_HOST_DEVICE void set(int region, Choice best) const {
    costs[region] = best.cost();
    slots[region] = best.slot();
  }

  /// Tells `region` that `absorbed` became part of `kept`, which it could now join at `cost`.
  SWATHE_HOST_DEVICE void update(int region, int kept, int absorbed, float cost) const {
    const int old = slots[region];
    if (region < kept && (cost < costs[region] || (cost == costs[region] && kept <= old))) {
      costs[region] = cost;
      slots[region] = kept;
    } else if (old == kept || old == absorbed) {
      slots[region] = kStale;
    }
  }
};

/// What merging one section needs. Its regions lie in slots, in id order.
struct SectionMemory {
  static constexpr int kArrays = 7;

  int regions;
  int words;  ///< Of one row of `touching`.
  int* ids;
  int* sizes;  ///< 0 once merged away.
  int* list;
  Partners adjacent;
  Partners apart;
  std::uint32_t* touching;  ///< A bit for each pair of slots.
  float* costs;             ///< Of every pair; only where regions apart may merge.

  SWATHE_HOST_DEVICE static std::size_t slot_bytes(std::size_t count) {
    return round_up(4 * count * (kArrays + divide_up(count, 32)), kAlignmentBytes);
  }
  /// An odd row length keeps a column's entries out of each other's cache sets.
  SWATHE_HOST_DEVICE static std::size_t cost_bytes(std::size_t count, MergeRules rules) {
    return rules.joins_apart() ? round_up(4 * count * (count | 1U), kAlignmentBytes) : 0;
  }

  SWATHE_HOST_DEVICE SectionMemory(int count, std::byte* slot_memory, std::byte* cost_memory)
      : regions(count),
        words(static_cast<int>(divide_up(count, 32))),
        ids(reinterpret_cast<int*>(slot_memory)),
        sizes(ids + count),
        list(sizes + count),
        adjacent{reinterpret_cast<float*>(list + count), list + 2 * std::size_t(count)},
        apart{adjacent.costs + 2 * std::size_t(count), adjacent.slots + 2 * std::size_t(count)},
        touching(reinterpret_cast<std::uint32_t*>(apart.slots + count)),
        costs(reinterpret_cast<float*>(cost_memory)) {}

  SWATHE_HOST_DEVICE std::uint32_t* row(int slot) const {
    return touching + std::size_t(slot) * words;
  }
  SWATHE_HOST_DEVICE static std::uint32_t bit(int slot) { return 1U << (slot & 31); }
  SWATHE_HOST_DEVICE bool touch(int a, int b) const { return (row(a)[b >> 5] & bit(b)) != 0; }
  SWATHE_HOST_DEVICE float& cost(int a, int b) const {
    return costs[std::size_t(a) * (regions | 1) + b];
  }
};

/// Memory for each of the sections that are merged at one time.
struct MergeWorkspace {
  MatrixView<std::byte> slots;
  MatrixView<std::byte> costs;

  MergeWorkspace(BumpAllocator& allocator, const SectionBatch& batch, std::size_t at_once)
      : slots(allocator.take<std::byte>(at_once, SectionMemory::slot_bytes(batch.most_regions))),
        costs(allocator.take<std::byte>(
            at_once, SectionMemory::cost_bytes(batch.most_regions, batch.rules))) {}
};

}  // namespace swathe::kernels
