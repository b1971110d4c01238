// The stages that look at a pixel's surroundings, as far as the nearest edge.

#include <algorithm>
#include <cmath>

#include "kernels/classify/scores.hpp"
#include "kernels/spectral/edge_means.hpp"
#include "pipeline/stages/classes.hpp"
#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;

/// Finds the edges once, in the whitened components, for every mean that follows.
class Links {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    std::vector<float> steps;
    for (const SceneBlock& block : training.set().blocks) {
      const kernels::Matrix<float>& pixels = block.components;
      const auto add = [&](std::size_t pixel, std::size_t other) {
        float sum = 0;
        for (std::size_t c = 0; c < pixels.cols(); ++c)
          sum += (pixels(pixel, c) - pixels(other, c)) * (pixels(pixel, c) - pixels(other, c));
        // This leaves out pixels without data, and the copies in a resampled scene.
        if (sum > 0) steps.push_back(sum);
      };
      for (std::size_t pixel = 0; block.is_random && pixel < pixels.rows(); ++pixel) {
        if ((pixel + 1) % block.samples != 0) add(pixel, pixel + 1);
        if (pixel + block.samples < pixels.rows()) add(pixel, pixel + block.samples);
      }
    }
    if (steps.empty()) steps = {1};
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle);
    fitted.settings["usual_step"] = std::sqrt(*middle);
  }

  Links(Planner& plan, const FittedStage& fitted)
      : components_(plan.read<float>(channels::kComponents, Shape::pixels(Shape::kAny))),
        mask_(plan.read<std::uint8_t>(channels::kMask, Shape::pixels())),
        usual_step_(static_cast<float>(fitted.setting("usual_step"))),
        links_(plan.write<float>(channels::kLinks, Shape::pixels(2))) {
    kernels::require(usual_step_ > 0, "its usual step is not above 0");
    // Only the links down from a reader's last line depend on the halo, and no mean reads those.
    plan.work_pixelwise();
  }

  void run(Executor& exec, TileView tile) const {
    link_pixels(exec, tile.image(components_, mask_), usual_step_, tile[links_]);
  }

 private:
  Input<float> components_;
  Input<std::uint8_t> mask_;
  float usual_step_;
  Output<float> links_;
};

/// What both stages that take means keep and read. Their halo is their longest reach.
struct Means {
  static void keep_reaches(const std::vector<std::size_t>& reaches, FittedStage& fitted) {
    kernels::require(!reaches.empty(), "the stage '", fitted.name, "' needs train.reaches");
    fitted.arrays["reaches"] = column(std::vector<float>(reaches.begin(), reaches.end()));
  }

  Means(Planner& plan, const FittedStage& fitted) : reaches(fitted.array("reaches").flat()) {
    const auto [shortest, longest] = std::ranges::minmax(reaches);
    kernels::require(
        reaches.size() <= kernels::kMostReaches && shortest > 0 && longest <= Halo::kMostLines,
        "it takes up to ", kernels::kMostReaches, " reaches, above 0 and up to ", Halo::kMostLines);
    links = plan.read<float>(channels::kLinks, Shape::pixels(2),
                             Halo{static_cast<std::size_t>(std::ceil(longest))});
    plan.need_scratch(kernels::edge_means_scratch_bytes(plan.pixels(), reaches.size()));
  }

  void find(Executor& exec, TileView tile, kernels::MatrixView<const float> values,
            kernels::MatrixView<float> out) const {
    edge_means(exec, {values, tile[links], tile.lines(), tile.samples()}, reaches, out);
  }

  std::span<const float> reaches;
  Input<float> links;
};

/// Appends to each pixel's features their means at several reaches.
class EdgeMeans : Means {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    keep_reaches(training.options().reaches, fitted);
  }

  EdgeMeans(Planner& plan, const FittedStage& fitted)
      : Means(plan, fitted),
        own_(plan.read<float>(channels::kFeatures, Shape::pixels(Shape::kAny))),
        widened_(plan.write<float>(channels::kFeatures,
                                   Shape::pixels((1 + reaches.size()) * own_.shape().cols))) {}

  void run(Executor& exec, TileView tile) const { find(exec, tile, tile[own_], tile[widened_]); }

 private:
  Input<float> own_;
  Output<float> widened_;
};

/// Labels each pixel anew, by its class scores and their mean. After a classifier that has no
/// scores, its labels stand in for them.
class SmoothScores : Means {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    keep_reaches({std::max<std::size_t>(training.options().score_reach, 1)}, fitted);
    fitted.arrays["classes"] = column(NumberedClasses(training.labels()).labels);
  }

  SmoothScores(Planner& plan, const FittedStage& fitted)
      : Means(plan, fitted),
        classes_(load_labels(plan, fitted.array<Label>("classes", FittedStage::kAny, 1))),
        with_means_(plan.temporary<float>(Shape::pixels(2 * classes_.size()))) {
    kernels::require(reaches.size() == 1, "it takes one reach");
    const Shape shape = Shape::pixels(classes_.size());
    if (plan.has(channels::kScores)) {
      scores_ = plan.read<float>(channels::kScores, shape);
    } else {
      first_labels_ = plan.read<Label>(channels::kLabels, Shape::pixels());
      stand_ins_ = plan.temporary<float>(shape);
    }
    labels_ = plan.write<Label>(channels::kLabels, Shape::pixels());
  }

  void run(Executor& exec, TileView tile) const {
    if (stand_ins_.is_present())
      score_labels(exec, tile[first_labels_].flat(), classes_, tile[stand_ins_]);
    find(exec, tile, scores_.is_present() ? tile[scores_] : tile[stand_ins_], tile[with_means_]);
    pick_classes(exec, tile[with_means_], classes_, tile[labels_].flat());
  }

 private:
  std::span<const Label> classes_;
  Output<float> with_means_;
  Input<float> scores_;
  Input<Label> first_labels_;
  Output<float> stand_ins_;
  Output<Label> labels_;
};

}  // namespace

StageTypes context_stages() {
  return {{"links", StageType::of<Links>()},
          {"edge-means", StageType::of<EdgeMeans>()},
          {"smooth-scores", StageType::of<SmoothScores>()}};
}

}  // namespace swathe::pipeline
