#include "kernels/segment/rhseg.hpp"

#include <algorithm>
#include <future>
#include <mutex>
#include <utility>

#include "kernels/core/disjoint_sets.hpp"
#include "kernels/core/require.hpp"
#include "kernels/segment/segmentation.hpp"
#include "kernels/segment/spread.hpp"

namespace swathe::kernels {
namespace {

/// The sections of one depth. Whoever takes one also does all the smaller sections inside it.
class SectionQueue {
 public:
  SectionQueue(int depth, std::size_t sections) : depth_(depth), sections_(sections) {}

  /// Works until the queue is empty, and returns the areas it did. A GPU is only full with many
  /// sections, so it takes half of those left each time.
  std::vector<Rectangle> work(Executor& exec, const Segmentation& segmentation, bool takes_half) {
    std::vector<Rectangle> done;
    while (true) {
      const auto [first, count] = take(takes_half);
      if (count == 0) return done;
      for (int depth = segmentation.deepest(); depth >= depth_; --depth) {
        const int shift = 2 * (depth - depth_);
        segmentation.merge_sections(exec, depth, first << shift, count << shift);
      }
      exec.wait();
      for (std::size_t i = 0; i < count; ++i)
        done.push_back(segmentation.grid(depth_).section(first + i));
      exec.report_progress(
          kSegmenting, static_cast<double>(first + count) / static_cast<double>(sections_) *
                           (segmentation.deepest() - depth_ + 1) / (segmentation.deepest() + 1));
    }
  }

 private:
  std::pair<std::size_t, std::size_t> take(bool half) {
    const std::scoped_lock lock(mutex_);
    const std::size_t left = sections_ - next_;
    const std::size_t count = half ? divide_up(left, 2) : std::min<std::size_t>(left, 1);
    return {std::exchange(next_, next_ + count), count};
  }

  int depth_;
  std::size_t sections_;
  std::mutex mutex_;
  std::size_t next_ = 0;
};

/// The executor and the CPU threads each merge in their own memory, and the CPU then finishes the
/// few large sections, whose merges are too serial for a GPU to help.
auto merge_hybrid(Executor& exec, const Segmentation& on_device, const ImageView& image,
                  const RhsegOptions& options, std::span<const std::int32_t> presegmentation,
                  const auto& finish) {
  constexpr std::size_t kSectionsPerThread = 8;
  Executor host({.backend = Backend::cpu,
                 .threads = exec.threads(),
                 .on_progress = [&](auto task, double done) { exec.report_progress(task, done); }});
  const Segmentation on_host(host, image, options, presegmentation);
  int depth = 1;
  while (depth < on_host.deepest() &&
         on_host.grid(depth).count() < kSectionsPerThread * exec.threads())
    ++depth;

  SectionQueue queue(depth, on_host.grid(depth).count());
  std::vector<std::future<void>> helpers(exec.threads());
  for (auto& helper : helpers) {
    helper = std::async(std::launch::async, [&] {
      Executor alone({.backend = Backend::cpu, .threads = 1});
      queue.work(alone, on_host, false);
    });
  }
  const std::vector<Rectangle> areas = queue.work(exec, on_device, true);
  for (auto& helper : helpers) helper.get();
  on_host.adopt(on_device, areas);
  on_host.merge_upwards(depth - 1);
  return finish(on_host);
}

/// Merges all below the top, and gives what `finish` makes of the segmentation then.
auto merge_below_top(Executor& exec, const ImageView& image, const RhsegOptions& options,
                     std::span<const std::int32_t> presegmentation, const auto& finish) {
  require_image(image);
  const std::size_t pixels = image.pixels.rows;
  require(image.mask.empty() || image.mask.size() == pixels,
          "the mask needs an entry for each pixel");
  require(presegmentation.empty() || presegmentation.size() == pixels, "the pre-segmentation has ",
          presegmentation.size(), " pixels, but the image has ", pixels);
  Segmentation::require_possible(exec, {image.lines, image.samples, image.pixels.cols}, options,
                                 options.hybrid || !presegmentation.empty() ? 2 : 1);

  const Segmentation segmentation(exec, image, options, presegmentation);
  if (options.hybrid && segmentation.deepest() > 0) {
    return merge_hybrid(exec, segmentation, image, options, presegmentation, finish);
  }
  segmentation.merge_upwards(segmentation.deepest());
  return finish(segmentation);
}

}  // namespace

std::vector<std::int32_t> Hierarchy::labels(std::size_t regions) const {
  DisjointSets sets(first_regions.size());
  const std::size_t applied = most_regions - std::clamp(regions, fewest_regions(), most_regions);
  for (const Merge& merge : std::span(merges).first(applied)) sets.join(merge.kept, merge.absorbed);
  std::vector<std::int32_t> labels(first_regions.size());
  std::int32_t count = 0;
  for (std::int32_t pixel = 0; pixel < std::ssize(labels); ++pixel) {
    if (first_regions[pixel] == kNoRegion) continue;
    const std::int32_t id = sets.find(first_regions[pixel]);
    labels[pixel] = id == pixel ? ++count : labels[id];
  }
  return labels;
}

double segment_bytes(ImageShape shape) {
  return Segmentation::bytes(shape);
}

Hierarchy segment(Executor& exec, const ImageView& image, const RhsegOptions& options,
                  std::span<const std::int32_t> presegmentation) {
  return merge_below_top(exec, image, options, presegmentation,
                         [](const Segmentation& below) { return below.merge_top(); });
}

Regions segment_section(Executor& exec, const ImageView& image, const RhsegOptions& options,
                        std::span<const std::int32_t> presegmentation) {
  return merge_below_top(exec, image, options, presegmentation, [](const Segmentation& below) {
    below.merge_top();
    return below.regions();
  });
}

}  // namespace swathe::kernels
