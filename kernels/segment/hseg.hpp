#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/segment/dissimilarity.hpp"
#include "kernels/segment/section_memory.hpp"

/// HSEG on one section, written once for both back ends over a team of threads: one on the CPU, a
/// warp or a block on the GPU. Every member makes every call. A Team has
///
///   rank(), size(), sync()
///   sum_before(value, total)    the sum over lower ranks; adds the sum over all to `total`
///   least(choice)               the least over all members
///   least_of(costs, count)      the least entry of an array, with its place
///   set_bits(word, bits)        atomically
///   count_bits(word), lowest_bit(word)
///   squared_distance(a, b, n)   in kBandGroup partial sums, added up pairwise
///   each_squared_distance(...)  on the CPU: the same for all pairs of slots, several at a time
namespace swathe::kernels {

struct SectionCounts {
  int pixels = 0;
  int regions = 0;
};

template <class Team>
SWATHE_HOST_DEVICE SectionCounts count_section(const Team& team, const RegionMap& map,
                                               Rectangle area, int depth) {
  SectionCounts own;
  for (int i = team.rank(); i < area.area(); i += team.size()) {
    const int pixel = area.pixel(i, map.samples);
    if (!map.takes_part(pixel, depth)) continue;
    ++own.pixels;
    own.regions += map.regions[pixel] == pixel ? 1 : 0;
  }
  SectionCounts all;
  team.sum_before(own.pixels, all.pixels);
  team.sum_before(own.regions, all.regions);
  return all;
}

template <class Team>
class Hseg {
 public:
  SWATHE_HOST_DEVICE Hseg(const Team& team, const RegionMap& map, const SectionBatch& batch,
                          Rectangle area, const SectionMemory& memory)
      : team_(team),
        map_(map),
        rules_(batch.rules),
        log_(batch.log),
        depth_(batch.grid.depth),
        area_(area),
        memory_(memory) {}

  SWATHE_HOST_DEVICE void merge_down_to(int target) {
    fill_slots();
    find_touching();
    find_partners();
    for (int left = memory_.regions; left > target;) {
      const Choice adjacent = best_pair<true>(rules_.largest_cost);
      if (adjacent.cost() == kNoCost) break;
      merge(adjacent, memory_.adjacent, left--);
      if (!rules_.joins_apart() || left == target) continue;
      const float limit = rules_.apart_factor * adjacent.cost();
      const Choice apart = best_pair<false>(limit);
      if (apart.cost() < limit) merge(apart, memory_.apart, left--);
    }
    point_pixels_at_regions();
  }

 private:
  SWATHE_HOST_DEVICE void fill_slots() const {
    int filled = 0;
    for (int first = 0; first < area_.area(); first += team_.size()) {
      const int i = first + team_.rank();
      const int pixel = area_.pixel(i, map_.samples);
      const bool is_id =
          i < area_.area() && map_.regions[pixel] == pixel && map_.takes_part(pixel, depth_);
      const int earlier = filled;
      const int slot = earlier + team_.sum_before(is_id ? 1 : 0, filled);
      if (!is_id) continue;
      map_.slots[pixel] = slot;
      memory_.ids[slot] = pixel;
      memory_.sizes[slot] = map_.sizes[pixel];
    }
    const std::size_t words = std::size_t(memory_.regions) * memory_.words;
    for (std::size_t w = team_.rank(); w < words; w += team_.size()) memory_.touching[w] = 0;
    team_.sync();
  }

  SWATHE_HOST_DEVICE void find_touching() const {
    for (int i = team_.rank(); i < area_.area(); i += team_.size()) {
      const int pixel = area_.pixel(i, map_.samples);
      if (!map_.takes_part(pixel, depth_)) continue;
      const int column = i % area_.samples;
      const bool has_right = column + 1 < area_.samples;
      if (has_right) link(pixel, pixel + 1);
      if (i + area_.samples >= area_.area()) continue;
      const int below = pixel + map_.samples;
      if (column > 0) link(pixel, below - 1);
      link(pixel, below);
      if (has_right) link(pixel, below + 1);
    }
    team_.sync();
  }

  SWATHE_HOST_DEVICE void link(int pixel, int other) const {
    if (map_.regions[pixel] == map_.regions[other] || !map_.takes_part(other, depth_)) return;
    const int a = map_.slots[map_.regions[pixel]];
    const int b = map_.slots[map_.regions[other]];
    team_.set_bits(memory_.row(a)[b >> 5], SectionMemory::bit(b));
    team_.set_bits(memory_.row(b)[a >> 5], SectionMemory::bit(a));
  }

  SWATHE_HOST_DEVICE void fill_costs() const {
#ifndef __CUDACC__
    if (cost_is_squared(rules_.criterion)) {
      team_.each_squared_distance(map_.means, memory_, [&](int a, int b, float squared) {
        memory_.cost(a, b) = memory_.cost(b, a) = cost_from_squared(a, b, squared);
      });
      return;
    }
#endif
    for (int a = 0; a < memory_.regions; ++a) {
      for (int b = a + 1 + team_.rank(); b < memory_.regions; b += team_.size()) {
        memory_.cost(a, b) = memory_.cost(b, a) = cost_from_means(a, b);
      }
    }
    team_.sync();
  }

  SWATHE_HOST_DEVICE void find_partners() const {
    if (rules_.joins_apart()) fill_costs();
    for (int a = team_.rank(); a < memory_.regions; a += team_.size()) {
      memory_.adjacent.set(a, best_partner<true>(a, 0, 1));
      if (rules_.joins_apart()) memory_.apart.set(a, best_partner<false>(a, 0, 1));
    }
    team_.sync();
  }

  SWATHE_HOST_DEVICE float* mean(int slot) const { return map_.means.row(memory_.ids[slot]); }

  SWATHE_HOST_DEVICE float cost_from_means(int a, int b) const {
    if (!cost_is_squared(rules_.criterion)) {
      return capped(plain_cost(rules_.criterion, mean(a), mean(b), map_.bands));
    }
    return cost_from_squared(
        a, b, team_.squared_distance(mean(a), mean(b), static_cast<int>(map_.means.cols)));
  }

  SWATHE_HOST_DEVICE float cost_from_squared(int a, int b, float squared) const {
    if (rules_.criterion == Criterion::norm2) return capped(squared);
    const auto a_size = static_cast<float>(memory_.sizes[a]);
    const auto b_size = static_cast<float>(memory_.sizes[b]);
    return capped(a_size * b_size / (a_size + b_size) * squared);
  }

  SWATHE_HOST_DEVICE float cost(int a, int b) const {
    return rules_.joins_apart() ? memory_.cost(a, b) : cost_from_means(a, b);
  }

  /// The best later slot for `a`, in the part of the search that starts at `first` and strides.
  template <bool kAdjacent>
  SWATHE_HOST_DEVICE Choice best_partner(int a, int first, int stride) const {
    Choice best;
    if constexpr (kAdjacent) {
      for (int w = (a >> 5) + first; w < memory_.words; w += stride) {
        std::uint32_t bits = memory_.row(a)[w];
        if (w == a >> 5) bits &= ~(SectionMemory::bit(a) - 1);
        for (; bits != 0; bits &= bits - 1) {
          const int b = w * 32 + team_.lowest_bit(bits);
          best.lower_to({cost(a, b), b});
        }
      }
    } else {
      for (int b = a + 1 + first; b < memory_.regions; b += stride) {
        const Choice candidate(memory_.cost(a, b), b);
        if (candidate.bits < best.bits && memory_.sizes[b] > 0 && !memory_.touch(a, b))
          best = candidate;
      }
    }
    return best;
  }

  /// The earlier slot of the cheapest pair, or no choice if that costs more than `limit`.
  template <bool kAdjacent>
  SWATHE_HOST_DEVICE Choice best_pair(float limit) const {
    const Partners partners = kAdjacent ? memory_.adjacent : memory_.apart;
    while (true) {
      const Choice front = team_.least_of(partners.costs, memory_.regions);
      if (front.cost() > limit) return {};
      const int a = front.slot();
      if (partners.slots[a] != Partners::kStale) return front;
      const Choice best = team_.least(best_partner<kAdjacent>(a, team_.rank(), team_.size()));
      if (team_.rank() == 0) partners.set(a, best);
      team_.sync();
    }
  }

  SWATHE_HOST_DEVICE void merge(Choice pair, Partners partners, int left) const {
    const int kept = pair.slot();
    const int absorbed = partners.slots[kept];
    const int kept_size = memory_.sizes[kept];
    const int absorbed_size = memory_.sizes[absorbed];
    team_.sync();
    unite(kept, absorbed, kept_size + absorbed_size,
          static_cast<float>(absorbed_size) / static_cast<float>(kept_size + absorbed_size));
    if (team_.rank() == 0 && log_ != nullptr) {
      log_[memory_.regions - left] = {
          memory_.ids[kept], memory_.ids[absorbed],
          cost_is_squared(rules_.criterion) ? std::sqrt(pair.cost()) : pair.cost()};
    }
    team_.sync();
    if (rules_.joins_apart()) {
      update_all_pairs(kept, absorbed, pair.cost(), static_cast<float>(kept_size),
                       static_cast<float>(absorbed_size));
    }
    update_neighbors(kept, absorbed);
  }

  SWATHE_HOST_DEVICE void unite(int kept, int absorbed, int size, float absorbed_share) const {
    float* kept_mean = mean(kept);
    const float* absorbed_mean = mean(absorbed);
    for (int band = team_.rank(); band < static_cast<int>(map_.means.cols); band += team_.size()) {
      kept_mean[band] += (absorbed_mean[band] - kept_mean[band]) * absorbed_share;
    }
    for (int w = team_.rank(); w < memory_.words; w += team_.size()) {
      std::uint32_t bits = memory_.row(kept)[w] | memory_.row(absorbed)[w];
      if (w == kept >> 5) bits &= ~SectionMemory::bit(kept);
      if (w == absorbed >> 5) bits &= ~SectionMemory::bit(absorbed);
      memory_.row(kept)[w] = bits;
    }
    if (team_.rank() != 0) return;
    memory_.sizes[kept] = map_.sizes[memory_.ids[kept]] = size;
    memory_.sizes[absorbed] = 0;
    memory_.adjacent.set(absorbed, {});
    memory_.apart.set(absorbed, {});
    map_.regions[memory_.ids[absorbed]] = memory_.ids[kept];
  }

  SWATHE_HOST_DEVICE void update_all_pairs(int kept, int absorbed, float pair_cost, float kept_size,
                                           float absorbed_size) const {
    Choice best;
    for (int other = team_.rank(); other < memory_.regions; other += team_.size()) {
      if (other == kept || memory_.sizes[other] == 0) continue;
      const float new_cost =
          rules_.criterion == Criterion::bsmse
              ? merged_ward_cost(memory_.cost(kept, other), memory_.cost(absorbed, other),
                                 pair_cost, kept_size, absorbed_size,
                                 static_cast<float>(memory_.sizes[other]))
              : cost_from_means(kept, other);
      memory_.cost(kept, other) = memory_.cost(other, kept) = new_cost;
      const bool touches = memory_.touch(kept, other);
      memory_.apart.update(other, kept, absorbed, touches ? kNoCost : new_cost);
      if (other > kept && !touches) best.lower_to({new_cost, other});
    }
    best = team_.least(best);
    if (team_.rank() == 0) memory_.apart.set(kept, best);
  }

  /// Listing them first spreads the neighbours evenly over the team.
  SWATHE_HOST_DEVICE int list_neighbors(int slot) const {
    int listed = 0;
    for (int first = 0; first < memory_.words; first += team_.size()) {
      const int w = first + team_.rank();
      std::uint32_t bits = w < memory_.words ? memory_.row(slot)[w] : 0;
      int place = listed;
      place += team_.sum_before(team_.count_bits(bits), listed);
      for (; bits != 0; bits &= bits - 1) memory_.list[place++] = w * 32 + team_.lowest_bit(bits);
    }
    team_.sync();
    return listed;
  }

  SWATHE_HOST_DEVICE void update_neighbors(int kept, int absorbed) const {
    const int neighbors = list_neighbors(kept);
    Choice best;
    for (int i = team_.rank(); i < neighbors; i += team_.size()) {
      const int other = memory_.list[i];
      memory_.row(other)[absorbed >> 5] &= ~SectionMemory::bit(absorbed);
      memory_.row(other)[kept >> 5] |= SectionMemory::bit(kept);
      const float new_cost = cost(kept, other);
      memory_.adjacent.update(other, kept, absorbed, new_cost);
      if (other > kept) best.lower_to({new_cost, other});
    }
    best = team_.least(best);
    if (team_.rank() == 0) memory_.adjacent.set(kept, best);
    team_.sync();
  }

  /// Members may shorten each other's chains meanwhile; every value on one leads to the same end.
  SWATHE_HOST_DEVICE void point_pixels_at_regions() const {
    for (int i = team_.rank(); i < area_.area(); i += team_.size()) {
      const int pixel = area_.pixel(i, map_.samples);
      if (!map_.takes_part(pixel, depth_)) continue;
      int region = map_.regions[pixel];
      while (map_.regions[region] != region) region = map_.regions[region];
      map_.regions[pixel] = region;
    }
    team_.sync();
  }

  Team team_;
  RegionMap map_;
  MergeRules rules_;
  Merge* log_;
  int depth_;
  Rectangle area_;
  SectionMemory memory_;
};

/// Runs HSEG on one section of a batch. `memory_for(regions)` gives its SectionMemory.
template <class Team, class MemoryFor>
SWATHE_HOST_DEVICE void merge_section(const Team& team, const RegionMap& map,
                                      const SectionBatch& batch, std::size_t index,
                                      const MemoryFor& memory_for) {
  const Rectangle area = batch.grid.section(batch.first + index);
  const SectionCounts counts = count_section(team, map, area, batch.grid.depth);
  const int target = batch.region_pixels == 0
                         ? batch.target_regions
                         : static_cast<int>(divide_up(counts.pixels, batch.region_pixels));
  if (counts.regions <= target) return;
  Hseg<Team>(team, map, batch, area, memory_for(counts.regions)).merge_down_to(target);
}

}  // namespace swathe::kernels
