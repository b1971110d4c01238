#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/segment/rhseg.hpp"

// `segment` in parts that share no memory. A section's merges depend only on its own pixels and
// their order, so the hierarchy is the same however the image is cut, and wherever the parts run.
namespace swathe::kernels {

inline constexpr std::string_view kSegmenting = "segmenting";

/// The regions of an image, in host memory.
struct Regions {
  std::vector<std::int32_t> ids;    ///< Each pixel's region, or kNoRegion.
  std::vector<std::int32_t> sizes;  ///< Of each region, in the order of their ids.
  std::vector<float> means;         ///< Likewise, as padded rows.
};

struct Section {
  std::size_t line = 0;
  std::size_t sample = 0;
  std::size_t lines = 0;
  std::size_t samples = 0;
};

struct SpreadJob {
  ImageShape shape;
  RhsegOptions options;  ///< With two levels or more.
  /// Needed only with a pre-segmentation.
  ImageView image = {};
  std::span<const std::int32_t> presegmentation = {};
};

/// Job: like `segment`, but gives the regions that are left.
Regions segment_section(Executor& exec, const ImageView& image, const RhsegOptions& options,
                        std::span<const std::int32_t> presegmentation);

/// Cuts an image into sections, and merges the levels above them.
class SpreadSegmentation {
 public:
  /// Cuts until there are `least_sections`, if the levels allow.
  SpreadSegmentation(Executor& exec, const SpreadJob& job, std::size_t least_sections);
  ~SpreadSegmentation();

  std::size_t sections() const;
  Section section(std::size_t index) const;

  /// What to give segment_section, besides a section's pixels.
  RhsegOptions section_options() const;
  /// Likewise. Empty, or 0 for each pixel to mask because its region reaches beyond the section.
  std::vector<std::int32_t> presegmentation_of(std::size_t index) const;

  /// Takes the result of each section, in order.
  Hierarchy finish(std::span<const Regions> merged) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace swathe::kernels
