#include <algorithm>
#include <array>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"
#include "kernels/segment/blocks_steps.hpp"
#include "kernels/segment/rhseg.hpp"
#include "kernels/segment/sections.hpp"

namespace swathe::kernels {
namespace {

/// The smallest sections are 16 x 16.
constexpr int kLevels = 3;
constexpr int kSide = kBlockSide;

/// The batches of a tile, the smallest sections first. Their sizes are worst cases, since nothing
/// is read back in between.
std::array<SectionBatch, kLevels> plan_levels(ImageShape shape, BlockOptions options) {
  require(options.region_pixels >= 1 && options.region_pixels <= kBlockSide * kBlockSide,
          "a region has ", options.region_pixels, " pixels; the limits are 1 and ",
          kBlockSide * kBlockSide);
  std::array<SectionBatch, kLevels> batches;
  int usual_regions = kSide * kSide >> (2 * (kLevels - 1));
  int most_regions = usual_regions;
  for (int depth = kLevels - 1; depth >= 0; --depth) {
    const SectionGrid grid{static_cast<int>(shape.lines), static_cast<int>(shape.samples), kSide,
                           kSide, depth};
    // Each level down keeps regions half the size, so that the seams between its sections can
    // close.
    const int region_pixels = std::max(static_cast<int>(options.region_pixels) >> depth, 1);
    batches[kLevels - 1 - depth] = {
        .grid = grid,
        .count = grid.count(),
        .rules = merge_rules(Criterion::bsmse, RhsegOptions{}.threshold, options.spectral_weight),
        .region_pixels = region_pixels,
        .most_regions = most_regions,
        .usual_regions = usual_regions};
    // No-data can leave one pixel in four with nothing to touch.
    const int pixels = kSide * kSide >> (2 * depth);
    usual_regions = 4 * static_cast<int>(divide_up(pixels, region_pixels));
    most_regions = std::max(usual_regions, pixels);
  }
  return batches;
}

struct Workspace {
  RegionMap map;
  MatrixView<std::int32_t> row_count;

  Workspace(BumpAllocator& allocator, ImageShape shape)
      : map(allocator, shape), row_count(allocator.take<std::int32_t>(1)) {}
};

ImageShape checked_shape(const ImageView& image, std::span<const std::int32_t> regions) {
  require_image(image);
  require(image.mask.size() == image.pixels.rows && regions.size() == image.pixels.rows,
          "the mask and the regions need an entry for each pixel");
  return {image.lines, image.samples, image.pixels.cols};
}

RegionMap merge_blocks(Executor& exec, const ImageView& image, BlockOptions options, RegionMap map,
                       std::span<std::int32_t> regions) {
  map.regions = regions.data();
  dispatch(exec, [&](auto on) {
    start_regions(on, exec, image, map);
    for (const SectionBatch& batch :
         plan_levels({image.lines, image.samples, image.pixels.cols}, options)) {
      merge_sections(on, exec, map, batch);
    }
  });
  return map;
}

}  // namespace

std::size_t segment_blocks_scratch_bytes(const Executor& exec, ImageShape shape,
                                         BlockOptions options) {
  std::size_t merge_bytes = 0;
  for (const SectionBatch& batch : plan_levels(shape, options)) {
    merge_bytes = std::max(
        merge_bytes, dispatch(exec, [&](auto on) { return merge_scratch_bytes(on, exec, batch); }));
  }
  return workspace_bytes<Workspace>(shape) + merge_bytes;
}

void segment_blocks(Executor& exec, const ImageView& image, BlockOptions options,
                    std::span<std::int32_t> regions) {
  const Borrowed<Workspace> work(exec.scratch(), checked_shape(image, regions));
  merge_blocks(exec, image, options, work->map, regions);
}

std::size_t most_block_regions(std::size_t lines, std::size_t samples, BlockOptions options) {
  // The pixels of a 2 x 2 square all touch, so each square holds at most one isolated region.
  return options.region_pixels < 4 ? lines * samples : divide_up(lines, 2) * divide_up(samples, 2);
}

std::size_t pool_regions(Executor& exec, const ImageView& image, BlockOptions options,
                         Pooled pooled) {
  require(pooled.means.rows >= most_block_regions(image.lines, image.samples, options) &&
              pooled.means.cols == image.pixels.cols,
          "the means need a row for each possible region");
  const Borrowed<Workspace> work(exec.scratch(), checked_shape(image, pooled.rows));
  const RegionMap map = merge_blocks(exec, image, options, work->map, pooled.rows);
  exec.zero(work->row_count.flat());
  if (exec.on_gpu()) exec.zero(pooled.means.flat());
  for_each(exec, image.pixels.rows, ListMeanStep{map, work->row_count.data, pooled.means});
  for_each(exec, image.pixels.rows, PointAtRowStep{map});
  return exec.on_gpu() ? pooled.means.rows : *work->row_count.data;
}

}  // namespace swathe::kernels
