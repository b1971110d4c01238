#include <algorithm>
#include <array>
#include <bit>

#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/segment/hseg.hpp"

namespace swathe::kernels {
namespace {

using simd::Floats;
using simd::kLanes;

/// Between each of `down` and each of `across`. Together they share loads and hide latency.
template <std::size_t kDown, std::size_t kAcross>
std::array<float, kDown * kAcross> squared_distances(std::array<const float*, kDown> down,
                                                     std::array<const float*, kAcross> across,
                                                     int count) {
  constexpr std::size_t kParts = kBandGroup / kLanes;
  Floats sums[kDown * kAcross][kParts] = {};
  for (int band = 0; band < count; band += kBandGroup) {
    for (std::size_t i = 0; i < kDown * kAcross; ++i) {
      for (std::size_t v = 0; v < kParts; ++v) {
        const Floats difference = simd::load(down[i / kAcross] + band + v * kLanes) -
                                  simd::load(across[i % kAcross] + band + v * kLanes);
        sums[i][v] = simd::fma(difference, difference, sums[i][v]);
      }
    }
  }
  std::array<float, kDown * kAcross> totals{};
  for (std::size_t i = 0; i < totals.size(); ++i) {
    using Four = float __attribute__((vector_size(16)));
    const auto halves = std::bit_cast<std::array<Four, 2>>(sums[i]);
    const Four four = halves[0] + halves[1];
    totals[i] = (four[0] + four[2]) + (four[1] + four[3]);
  }
  return totals;
}

/// A team of one thread; see hseg.hpp.
struct Solo {
  static int rank() { return 0; }
  static int size() { return 1; }
  static void sync() {}
  static int sum_before(int value, int& total) {
    total += value;
    return 0;
  }
  static Choice least(Choice choice) { return choice; }
  static void set_bits(std::uint32_t& word, std::uint32_t bits) { word |= bits; }
  static int count_bits(std::uint32_t word) { return std::popcount(word); }
  static int lowest_bit(std::uint32_t word) { return std::countr_zero(word); }

  static Choice least_of(const float* costs, std::size_t count) {
    // Each lane keeps its own first least, so one pass gives the value and the place.
    Floats least = simd::splat(kNoCost);
    simd::Ints firsts{};
    std::size_t i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      const Floats next = simd::load(costs + i);
      firsts = next < least ? static_cast<int>(i) - simd::Ints{} : firsts;
      least = simd::min(least, next);
    }
    Choice best;
    for (int lane = 0; lane < static_cast<int>(kLanes); ++lane)
      best.lower_to({least[lane], firsts[lane] + lane});
    for (; i < count; ++i) best.lower_to({costs[i], static_cast<int>(i)});
    return best;
  }

  static float squared_distance(const float* a, const float* b, int count) {
    return squared_distances<1, 1>({a}, {b}, count)[0];
  }

  /// Calls `use(a, b, squared distance)` for each pair of slots with a before b.
  template <class Use>
  static void each_squared_distance(MatrixView<const float> means, const SectionMemory& memory,
                                    const Use& use) {
    constexpr int kDown = 4;
    constexpr int kAcross = 2;
    const auto mean = [&](int slot) {
      return means.row(memory.ids[std::min(slot, memory.regions - 1)]);
    };
    for (int a = 0; a < memory.regions; a += kDown) {
      const std::array<const float*, kDown> down{mean(a), mean(a + 1), mean(a + 2), mean(a + 3)};
      for (int b = a + 1; b < memory.regions; b += kAcross) {
        const auto block = squared_distances<kDown, kAcross>(down, {mean(b), mean(b + 1)},
                                                             static_cast<int>(means.cols));
        for (int i = 0; i < kDown * kAcross; ++i) {
          const int first = a + i / kAcross;
          const int second = b + i % kAcross;
          if (first < second && second < memory.regions) use(first, second, block[i]);
        }
      }
    }
  }
};

/// A batch of one runs on the calling thread, and needs memory only for that.
std::size_t sections_at_once(const Executor& exec, const SectionBatch& batch) {
  return batch.count <= 1 ? 1 : exec.threads();
}

}  // namespace

void start_regions(OnCpu, Executor& exec, const ImageView& image, const RegionMap& map) {
  parallel_for(exec, image.lines, [&](std::size_t line, std::size_t) {
    for (std::size_t pixel = line * image.samples; pixel < (line + 1) * image.samples; ++pixel) {
      float* mean = map.means.row(pixel);
      std::fill_n(mean + map.means.cols - kBandGroup, kBandGroup, 0.0F);
      std::copy_n(image.pixels.row(pixel), image.pixels.cols, mean);
      map.regions[pixel] = image.mask[pixel] != 0 ? static_cast<std::int32_t>(pixel) : kNoRegion;
      map.sizes[pixel] = 1;
    }
  });
}

int most_regions(OnCpu, Executor&, const RegionMap& map, const SectionBatch& batch) {
  int most = 0;
  for (std::size_t index = batch.first; index < batch.first + batch.count; ++index) {
    most = std::max(
        most, count_section(Solo{}, map, batch.grid.section(index), batch.grid.depth).regions);
  }
  return most;
}

std::size_t merge_scratch_bytes(OnCpu, const Executor& exec, const SectionBatch& batch) {
  return workspace_bytes<MergeWorkspace>(batch, sections_at_once(exec, batch));
}

void merge_sections(OnCpu, Executor& exec, const RegionMap& map, const SectionBatch& batch) {
  const Borrowed<MergeWorkspace> work(exec.scratch(), batch, sections_at_once(exec, batch));
  parallel_for(exec, batch.count, [&](std::size_t index, std::size_t thread) {
    merge_section(Solo{}, map, batch, index, [&](int regions) {
      return SectionMemory(regions, work->slots.row(thread), work->costs.row(thread));
    });
  });
}

}  // namespace swathe::kernels
