#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/segment/sections.hpp"

namespace swathe::kernels {

/// An image's regions in one executor's memory, while a job merges them.
class Segmentation {
 public:
  /// Takes host memory. See `segment` for the mask and the pre-segmentation.
  Segmentation(Executor& exec, const ImageView& image, const RhsegOptions& options,
               std::span<const std::int32_t> presegmentation);

  static double bytes(ImageShape shape);

  /// The depth of the smallest sections that have anything to merge.
  int deepest() const { return deepest_; }
  SectionGrid grid(int depth) const;

  /// Runs HSEG on some sections below the top. `exec` may be another of the same back end, so that
  /// threads can work on different sections at once.
  void merge_sections(Executor& exec, int depth, std::size_t first, std::size_t count) const;
  Hierarchy merge_top() const;

  /// Takes over the given areas from a segmentation of the same image. This one is on the CPU.
  void adopt(const Segmentation& other, std::span<const Rectangle> areas) const;

 private:
  void start_from(const ImageView& image, std::span<const std::int32_t> presegmentation);
  SectionBatch plan_batch(Executor& exec, int depth, std::size_t first, std::size_t count) const;

  Executor& exec_;
  ImageShape shape_;
  RhsegOptions options_;
  int deepest_ = 0;
  Buffer<std::byte> memory_;
  Buffer<std::int32_t> regions_;
  Buffer<std::uint8_t> depth_limits_;
  RegionMap map_;
};

}  // namespace swathe::kernels
