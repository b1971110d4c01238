#pragma once

#include <vector>

#include "kernels/neighbors/knn.hpp"
#include "kernels/spectral/spatial.hpp"
#include "nearest_mean.hpp"
#include "pipeline/products/product_module.hpp"

namespace survey {

/// How far the mean around each pixel lies from every class's mean. That is far where fields meet.
class EdgeStage {
 public:
  /// A mission sets it as `train.edges.radius`.
  static std::vector<pipeline::StageOption> options() {
    return {{.name = "radius", .fallback = 2, .least = 1, .most = kLargestRadius}};
  }

  static void fit(const pipeline::Training& training, pipeline::FittedStage& fitted) {
    fit_class_means(training, fitted);
  }

  EdgeStage(pipeline::Planner& plan, const pipeline::FittedStage& fitted)
      : radius_(fitted.count("radius", kLargestRadius)),
        features_(plan.read<float>("features", pipeline::Halo{radius_})),
        mask_(plan.read<std::uint8_t>("mask", pipeline::Shape::pixels())),
        smoothed_(plan.temporary<float>(features_.shape())),
        nearest_(plan.temporary<std::int32_t>(pipeline::Shape::pixels())),
        edges_(plan.write<float>("edges", pipeline::Shape::pixels())),
        means_(
            plan.load(fitted.array("means", pipeline::FittedStage::kAny, features_.shape().cols))) {
    plan.need_scratch(knn_scratch_bytes(plan.exec(), {means_.rows, plan.pixels(), means_.cols, 1}));
  }

  void run(kernels::Executor& exec, pipeline::TileView tile) const {
    smooth(exec, tile.image(features_, mask_), radius_, tile[smoothed_]);
    find_neighbors(exec, means_, tile[smoothed_], {tile[nearest_], tile[edges_]});
  }

 private:
  static constexpr std::size_t kLargestRadius = 8;

  std::size_t radius_;
  pipeline::Input<float> features_;
  pipeline::Input<std::uint8_t> mask_;
  pipeline::Output<float> smoothed_;
  pipeline::Output<std::int32_t> nearest_;
  pipeline::Output<float> edges_;
  kernels::MatrixView<const float> means_;
};

/// Sends that channel down as a raster, when the mission has `products.edges: true`.
class EdgeProduct final : public pipeline::ProductModule {
 public:
  struct Options {
    bool is_on = false;
  };

  static void read_options(pipeline::OptionReader& mission, pipeline::ProductOptions& options) {
    mission.flag("products.edges", options.of<Options>().is_on);
  }
  static bool is_on(const pipeline::ProductOptions& options) { return options.of<Options>().is_on; }

  EdgeProduct(const pipeline::ProductContext& /*context*/, pipeline::Request& request)
      : edges_(request.fetch<float>("edges")) {}

  void encode(const pipeline::MappedTile& mapped, pipeline::ProductMessages& out) override {
    out.send_raster(mapped,
                    {.name = "edges",
                     .scale = 0.125,
                     .unit = "noise variances",
                     .ramp = {{0, {20, 20, 60}}, {20, {255, 230, 0}}}},
                    mapped.outputs[edges_]);
  }

 private:
  pipeline::Fetched<float> edges_;
};

}  // namespace survey
