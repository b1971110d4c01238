// A block takes a section and runs its whole merge loop, so a level is one launch.

#include <algorithm>

#include "kernels/segment/hseg.hpp"
#include "kernels/segment/team.cuh"

namespace swathe::kernels {
namespace {

using Warp = cuda::BlockTeam<1>;
using WholeBlock = cuda::BlockTeam<8>;

constexpr std::size_t kMostSharedBytes = 40 << 10;
constexpr std::size_t kBlocksPerMultiprocessor = 32;
/// Fewer sections run at once rather than take more scratch than this.
constexpr std::size_t kScratchBudgetBytes = std::size_t{256} << 20U;
/// Beyond this many regions, searching them all outweighs the cost of block barriers.
constexpr int kMostRegionsForWarp = 1024;

__global__ void copy_pixels(MatrixView<const float> pixels, const std::uint8_t* mask,
                            RegionMap map) {
  const std::size_t pixel = cuda::thread_index() / kBandGroup;
  if (pixel >= pixels.rows) return;
  for (std::size_t band = threadIdx.x % kBandGroup; band < map.means.cols; band += kBandGroup) {
    map.means(pixel, band) = band < pixels.cols ? pixels(pixel, band) : 0;
  }
  if (threadIdx.x % kBandGroup != 0) return;
  map.regions[pixel] = mask[pixel] != 0 ? static_cast<std::int32_t>(pixel) : kNoRegion;
  map.sizes[pixel] = 1;
}

__global__ void count_regions(RegionMap map, SectionBatch batch, int* most) {
  const Rectangle area = batch.grid.section(batch.first + blockIdx.x);
  const SectionCounts counts = count_section(WholeBlock{}, map, area, batch.grid.depth);
  if (threadIdx.x == 0) atomicMax(most, counts.regions);
}

template <class Team>
__global__ void __launch_bounds__(Team::kThreads)
    merge_each(RegionMap map, SectionBatch batch, MergeWorkspace work, std::size_t shared_bytes) {
  extern __shared__ __align__(16) std::byte shared[];
  std::byte* const fast = shared;
  for (std::size_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    merge_section(Team{}, map, batch, index, [&](int regions) {
      const bool fits = SectionMemory::slot_bytes(regions) <= shared_bytes;
      return SectionMemory(regions, fits ? fast : work.slots.row(blockIdx.x),
                           work.costs.row(blockIdx.x));
    });
  }
}

std::size_t sections_at_once(const Executor& exec, const SectionBatch& batch) {
  const std::size_t each_bytes =
      std::max<std::size_t>(workspace_bytes<MergeWorkspace>(batch, 1U), 1);
  return std::min({batch.count, kBlocksPerMultiprocessor * cuda::multiprocessors(exec),
                   divide_up(kScratchBudgetBytes, each_bytes)});
}

template <class Team>
void launch_merge(const Executor& exec, const RegionMap& map, const SectionBatch& batch,
                  const MergeWorkspace& work) {
  const std::size_t shared_bytes =
      std::min(SectionMemory::slot_bytes(batch.usual_regions), kMostSharedBytes);
  cuda::launch(exec, merge_each<Team>,
               {static_cast<unsigned>(work.slots.rows), Team::kThreads, shared_bytes}, map, batch,
               work, shared_bytes);
}

struct Counter {
  MatrixView<int> value;
  explicit Counter(BumpAllocator& allocator) : value(allocator.take<int>(1)) {}
};

}  // namespace

void start_regions(OnCuda, Executor& exec, const ImageView& image, const RegionMap& map) {
  cuda::launch(exec, copy_pixels, cuda::grid_for(image.pixels.rows * kBandGroup), image.pixels,
               image.mask.data(), map);
}

int most_regions(OnCuda, Executor& exec, const RegionMap& map, const SectionBatch& batch) {
  const Borrowed<Counter> most(exec.scratch());
  exec.zero(most->value.flat());
  cuda::launch(exec, count_regions, {static_cast<unsigned>(batch.count), WholeBlock::kThreads}, map,
               batch, most->value.data);
  return exec.download(most->value.flat()).front();
}

std::size_t merge_scratch_bytes(OnCuda, const Executor& exec, const SectionBatch& batch) {
  return workspace_bytes<MergeWorkspace>(batch, sections_at_once(exec, batch));
}

void merge_sections(OnCuda, Executor& exec, const RegionMap& map, const SectionBatch& batch) {
  const Borrowed<MergeWorkspace> work(exec.scratch(), batch, sections_at_once(exec, batch));
  if (batch.rules.joins_apart() || batch.usual_regions > kMostRegionsForWarp) {
    launch_merge<WholeBlock>(exec, map, batch, *work);
  } else {
    launch_merge<Warp>(exec, map, batch, *work);
  }
}

}  // namespace swathe::kernels
