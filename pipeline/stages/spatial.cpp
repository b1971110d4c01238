#include "kernels/spectral/spatial.hpp"

#include "kernels/classify/labels.hpp"
#include "kernels/classify/vote.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;

/// A channel of pixels and their mask, read as an image.
struct ImageInput {
  ImageInput(Planner& plan, std::string_view name)
      : pixels(plan.read<float>(name, Shape::pixels(Shape::kAny))),
        mask(plan.read<std::uint8_t>(channels::kMask, Shape::pixels())) {}

  kernels::ImageView image(TileView tile) const { return tile.image(pixels, mask); }

  Input<float> pixels;
  Input<std::uint8_t> mask;
};

class Smooth : ImageInput {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    fitted.settings["radius"] = static_cast<double>(training.options().smoothing);
    // Otherwise it stops at the tile's border, which would leave a later mean without its halo.
    if (training.options().score_reach > 0) fitted.settings["crosses_tiles"] = 1;
  }

  Smooth(Planner& plan, const FittedStage& fitted)
      : ImageInput(plan, channels::kFeatures),
        radius_(fitted.count("radius", kLargestRadius)),
        smoothed_(plan.write<float>(channels::kFeatures, pixels.shape())) {
    if (fitted.settings.contains("crosses_tiles"))
      plan.read<std::uint8_t>(channels::kMask, Halo{radius_});
  }

  void run(Executor& exec, TileView tile) const {
    smooth(exec, image(tile), radius_, tile[smoothed_]);
  }

 private:
  static constexpr std::size_t kLargestRadius = 8;

  std::size_t radius_;
  Output<float> smoothed_;
};

/// Replaces the pixels' features by the means of pools of them.
struct PoolMeans : ImageInput {
  PoolMeans(Planner& plan, std::size_t most_pools)
      : ImageInput(plan, channels::kFeatures),
        means(
            plan.write<float>(channels::kFeatures, Shape::pools(most_pools, pixels.shape().cols))),
        pixel_pools(plan.write<std::int32_t>(channels::kPixelPools, Shape::pixels())) {}

  kernels::Pooled pooled(TileView tile, std::size_t pools) const {
    tile.set_pools(pools);
    return {tile[means], tile[pixel_pools].flat()};
  }

  Output<float> means;
  Output<std::int32_t> pixel_pools;
};

class Bins {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    fitted.settings["side"] = static_cast<double>(training.options().bin_side);
  }

  Bins(Planner& plan, const FittedStage& fitted)
      : side_(fitted.count("side", kernels::kBlockSide)),
        pooling_(plan, kernels::bin_count(plan.lines(), plan.samples(), side_)) {}

  void run(Executor& exec, TileView tile) const {
    bin_pixels(exec, pooling_.image(tile), side_,
               pooling_.pooled(tile, kernels::bin_count(tile.lines(), tile.samples(), side_)));
  }

 private:
  std::size_t side_;
  PoolMeans pooling_;
};

/// What the two stages that segment have in common.
struct Segmenting {
  static void fit(const Training& training, FittedStage& fitted) {
    fitted.settings = {{"region_pixels", static_cast<double>(training.options().region_pixels)},
                       {"spectral_weight", training.options().spectral_weight}};
  }

  explicit Segmenting(const FittedStage& fitted)
      : block_options{fitted.count("region_pixels"), fitted.setting("spectral_weight")} {}

  void need_scratch(Planner& plan, const ImageInput& input) const {
    plan.need_scratch(segment_blocks_scratch_bytes(
        plan.exec(), {plan.lines(), plan.samples(), input.pixels.shape().cols}, block_options));
  }

  kernels::BlockOptions block_options;
};

class RegionMeans : public Segmenting {
 public:
  RegionMeans(Planner& plan, const FittedStage& fitted)
      : Segmenting(fitted),
        pooling_(plan, most_block_regions(plan.lines(), plan.samples(), block_options)) {
    need_scratch(plan, pooling_);
  }

  void run(Executor& exec, TileView tile) const {
    const std::size_t most = most_block_regions(tile.lines(), tile.samples(), block_options);
    tile.set_pools(
        pool_regions(exec, pooling_.image(tile), block_options, pooling_.pooled(tile, most)));
  }

 private:
  PoolMeans pooling_;
};

/// Gives each pixel the answer of its pool.
class Spread {
 public:
  Spread(Planner& plan, const FittedStage& /*fitted*/)
      : pixel_pools_(plan.read<std::int32_t>(channels::kPixelPools, Shape::pixels())),
        pool_labels_(plan.read<Label>(channels::kLabels, Shape::pools(Shape::kAny, 1))),
        pool_confidence_(
            plan.read_if_present<std::uint8_t>(channels::kConfidence, pool_labels_.shape())),
        labels_(plan.write<Label>(channels::kLabels, Shape::pixels())) {
    if (pool_confidence_.is_present())
      confidence_ = plan.write<std::uint8_t>(channels::kConfidence, Shape::pixels());
  }

  void run(Executor& exec, TileView tile) const {
    const auto pools = tile[pixel_pools_].flat();
    gather(exec, pools, tile[pool_labels_].flat(), kNoData, tile[labels_].flat());
    if (confidence_.is_present())
      gather(exec, pools, tile[pool_confidence_].flat(), 0, tile[confidence_].flat());
  }

 private:
  Input<std::int32_t> pixel_pools_;
  Input<Label> pool_labels_;
  Input<std::uint8_t> pool_confidence_;
  Output<Label> labels_;
  Output<std::uint8_t> confidence_;
};

class Rhseg : public Segmenting {
 public:
  Rhseg(Planner& plan, const FittedStage& fitted)
      : Segmenting(fitted),
        input_(plan, channels::kComponents),
        segments_(plan.write<std::int32_t>(channels::kSegments, Shape::pixels())) {
    need_scratch(plan, input_);
  }

  void run(Executor& exec, TileView tile) const {
    segment_blocks(exec, input_.image(tile), block_options, tile[segments_].flat());
  }

 private:
  ImageInput input_;
  Output<std::int32_t> segments_;
};

class Vote {
 public:
  Vote(Planner& plan, const FittedStage& /*fitted*/)
      : segments_(plan.read<std::int32_t>(channels::kSegments, Shape::pixels())),
        labels_(plan.modify<Label>(channels::kLabels, Shape::pixels())) {
    plan.need_scratch(kernels::vote_scratch_bytes(plan.pixels()));
  }

  void run(Executor& exec, TileView tile) const {
    vote_in_regions(exec, tile[segments_].flat(), tile[labels_].flat());
  }

 private:
  Input<std::int32_t> segments_;
  Output<Label> labels_;
};

}  // namespace

StageTypes spatial_stages() {
  return {{"smooth", StageType::of<Smooth>()},
          {"bins", StageType::of<Bins>()},
          {"region-means", StageType::of<RegionMeans>()},
          {"spread", StageType::of<Spread>()},
          {"rhseg", StageType::of<Rhseg>()},
          {"vote", StageType::of<Vote>()}};
}

}  // namespace swathe::pipeline
