#include "kernels/spectral/spatial.hpp"

#include "kernels/classify/labels.hpp"
#include "kernels/classify/vote.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::require;

void require_pixel_rows(const TileLayout& layout) {
  require(layout.components > 0 && !layout.is_pooled && layout.anchors == 0 && !layout.has_labels,
          "it must come after prepare, and before any pooling, embedding or classifier");
}

class Smooth final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    return {{}, {{"radius", static_cast<double>(training.options().smoothing)}}};
  }

  std::size_t declare(const Executor&, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require_pixel_rows(layout);
    fitted.count("radius", kLargestRadius);
    layout.reserve<float>(layout.rows, layout.components);
    return 0;
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const auto smoothed = tile.take<float>(tile.rows.rows, tile.rows.cols);
    smooth(exec, tile.image(tile.rows), stage.fitted().count("radius"), smoothed);
    tile.features = tile.rows = smoothed;
  }

 private:
  static constexpr std::size_t kLargestRadius = 8;
};

void reserve_pools(TileLayout& layout, std::size_t rows) {
  require_pixel_rows(layout);
  layout.is_pooled = true;
  layout.rows = rows;
  layout.reserve<float>(rows, layout.components);
  layout.reserve<std::int32_t>(layout.pixels());
}

kernels::Pooled take_pools(TileData& tile, std::size_t rows) {
  return {tile.take<float>(rows, tile.rows.cols), tile.take<std::int32_t>(tile.pixels()).flat()};
}

void use_pools(TileData& tile, kernels::Pooled pooled, std::size_t rows) {
  tile.features = tile.rows = pooled.means.slice(0, rows);
  tile.pixel_rows = pooled.rows;
}

class Bins final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    return {{}, {{"side", static_cast<double>(training.options().bin_side)}}};
  }

  std::size_t declare(const Executor&, const FittedStage& fitted,
                      TileLayout& layout) const override {
    reserve_pools(layout, kernels::bin_count(layout.lines, layout.samples,
                                             fitted.count("side", kernels::kBlockSide)));
    return 0;
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const std::size_t side = stage.fitted().count("side");
    const auto pooled =
        take_pools(tile, kernels::bin_count(tile.raw.lines, tile.raw.samples, side));
    bin_pixels(exec, tile.image(tile.rows), side, pooled);
    use_pools(tile, pooled, pooled.means.rows);
  }
};

/// What the two stages that segment have in common.
class Segmenting : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    return {{},
            {{"region_pixels", static_cast<double>(training.options().region_pixels)},
             {"spectral_weight", training.options().spectral_weight}}};
  }

 protected:
  static kernels::BlockOptions options(const FittedStage& fitted) {
    return {fitted.count("region_pixels"), fitted.setting("spectral_weight")};
  }
  static std::size_t scratch_bytes(const Executor& exec, const FittedStage& fitted,
                                   const TileLayout& layout) {
    return segment_blocks_scratch_bytes(exec, {layout.lines, layout.samples, layout.components},
                                        options(fitted));
  }
};

class RegionMeans final : public Segmenting {
 public:
  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    reserve_pools(layout, most_block_regions(layout.lines, layout.samples, options(fitted)));
    return scratch_bytes(exec, fitted, layout);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const kernels::BlockOptions how = options(stage.fitted());
    const auto pooled = take_pools(tile, most_block_regions(tile.raw.lines, tile.raw.samples, how));
    use_pools(tile, pooled, pool_regions(exec, tile.image(tile.rows), how, pooled));
  }
};

/// Gives each pixel the answer of its pool.
class Spread final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }

  std::size_t declare(const Executor&, const FittedStage&, TileLayout& layout) const override {
    require(layout.is_pooled && layout.has_labels, "it must come after pooling and a classifier");
    layout.is_pooled = false;
    layout.reserve<Label>(layout.pixels());
    if (layout.has_confidence) layout.reserve<std::uint8_t>(layout.pixels());
    return 0;
  }

  void run(Executor& exec, const LoadedStage&, TileData& tile) const override {
    spread(exec, tile, tile.labels);
    if (!tile.confidence.empty()) spread(exec, tile, tile.confidence);
    tile.pixel_rows = {};
  }

 private:
  template <class T>
  static void spread(Executor& exec, TileData& tile, std::span<T>& values) {
    const std::span<T> by_pixel = tile.take<T>(tile.pixels()).flat();
    gather(exec, tile.pixel_rows, values, T{0}, by_pixel);
    values = by_pixel;
  }
};

class Rhseg final : public Segmenting {
 public:
  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components > 0, "it must come after prepare");
    layout.has_regions = true;
    layout.reserve<std::int32_t>(layout.pixels());
    return scratch_bytes(exec, fitted, layout);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const auto regions = tile.take<std::int32_t>(tile.pixels()).flat();
    segment_blocks(exec, tile.image(tile.components), options(stage.fitted()), regions);
    tile.regions = regions;
  }
};

class Vote final : public Stage {
 public:
  FittedStage fit(const Training&) const override { return {}; }

  std::size_t declare(const Executor&, const FittedStage&, TileLayout& layout) const override {
    require(layout.has_labels && layout.has_regions && !layout.is_pooled,
            "it must come after rhseg and each pixel's label");
    return kernels::vote_scratch_bytes(layout.pixels());
  }

  void run(Executor& exec, const LoadedStage&, TileData& tile) const override {
    vote_in_regions(exec, tile.regions, tile.labels);
  }
};

}  // namespace

void add_spatial_stages(StageTable& table) {
  table["smooth"] = std::make_unique<Smooth>();
  table["bins"] = std::make_unique<Bins>();
  table["region-means"] = std::make_unique<RegionMeans>();
  table["spread"] = std::make_unique<Spread>();
  table["rhseg"] = std::make_unique<Rhseg>();
  table["vote"] = std::make_unique<Vote>();
}

}  // namespace swathe::pipeline
