// Two measures of how far the pixels are from what training saw, both in whitened space.

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/classify/labels.hpp"
#include "kernels/manifold/distinct.hpp"
#include "pipeline/stages/built_in.hpp"
#include "pipeline/training/codebook.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::Matrix;
using kernels::MatrixView;
using kernels::NeighborsView;
using kernels::require;

float quantile(std::span<const float> sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1))];
}

/// Sorted, from each sample to the nearest of another group, for those that have one.
std::vector<float> distances_between_groups(Executor& exec, MatrixView<const float> samples,
                                            std::span<const std::int32_t> groups) {
  const auto shared = exec.share(samples);
  const auto shared_groups = exec.share(groups);
  const auto indices = exec.allocate<std::int32_t>(samples.rows);
  const auto distances = exec.allocate<float>(samples.rows);
  find_neighbors(exec, shared.view(), shared.view(), {indices.view(), distances.view()},
                 {shared_groups.flat(), shared_groups.flat()});
  std::vector<float> sorted = exec.download(distances.flat());
  std::erase_if(sorted, [](float distance) { return std::isinf(distance); });
  std::ranges::sort(sorted);
  return sorted;
}

std::size_t declare_nearest(const Executor& exec, const FittedStage& fitted, TileLayout& layout,
                            std::size_t queries) {
  const auto samples = fitted.array("samples", FittedStage::kAny, layout.components);
  kernels::require_usable(samples);
  layout.reserve<std::int32_t>(queries);
  layout.reserve<float>(queries);
  return knn_scratch_bytes(exec, {samples.rows, queries, samples.cols, 1});
}

NeighborsView take_nearest(TileData& tile, std::size_t queries) {
  return {tile.take<std::int32_t>(queries), tile.take<float>(queries)};
}

/// Rates each label by the distance to the nearest labelled sample, and may replace it by unknown.
class Confidence final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const std::vector<std::int32_t> distinct = kernels::distinct_rows(training.labelled_rows());
    const Matrix<float> samples = take_rows(training.labelled_rows().view(), distinct);
    // Neighbouring pixels are alike, so a sample is held out together with its part of the scene.
    std::vector<std::int32_t> groups;
    groups.reserve(distinct.size());
    for (const std::int32_t row : distinct) groups.push_back(training.samples()[row].cell);
    std::vector<float> held_out = distances_between_groups(training.exec(), samples, groups);
    if (held_out.empty()) held_out = distances_between_groups(training.exec(), samples, distinct);
    if (held_out.empty()) held_out = {0};

    std::vector<float> quantiles;
    for (int step = 0; step < kSteps; ++step)
      quantiles.push_back(quantile(held_out, (step + 0.5) / kSteps));
    FittedStage fitted{.name = {},
                       .arrays = {{"samples", samples}, {"quantiles", column(quantiles)}}};
    if (training.options().unknown) {
      fitted.settings["unknown_beyond"] =
          training.options().unknown_margin * std::sqrt(quantile(held_out, kKnownShare));
    }
    return fitted;
  }

  bool is_wanted(const FittedStage& fitted, const ProductOptions& products) const override {
    return products.confidence || fitted.settings.contains("unknown_beyond");
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.has_labels && (layout.is_pooled || layout.rows == layout.pixels()),
            "it must follow the classifier");
    fitted.array("quantiles");
    fitted.setting("unknown_beyond", 0);
    layout.has_confidence = true;
    layout.reserve<std::uint8_t>(layout.rows);
    return declare_nearest(exec, fitted, layout, layout.rows);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const auto limit = static_cast<float>(
        stage.fitted().setting("unknown_beyond", std::numeric_limits<double>::infinity()));
    tile.confidence = tile.take<std::uint8_t>(tile.rows.rows).flat();
    const NeighborsView nearest = take_nearest(tile, tile.rows.rows);
    find_neighbors(exec, stage.array("samples"), tile.rows, nearest);
    rate_familiarity(exec, {stage.array("quantiles").flat(), limit * limit},
                     nearest.squared_distances.flat(), tile.confidence, tile.labels);
  }

 private:
  /// Confidence comes in steps of 10%; finer ones would cost bytes on the link and say no more.
  static constexpr int kSteps = 10;
  static constexpr double kKnownShare = 0.97;
};

/// Measures some lines against a few anchors of its own, so that it is cheap and every tier has it.
class Drift final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const Matrix<float>& rows = training.scene_rows();
    // With many pixels to each anchor, those pixels lie about as far from it as new ones will.
    const Matrix<float> anchors = fit_codebook(
        training.exec(), rows, std::min(kAnchors, kernels::divide_up(rows.rows(), 64)));
    Matrix<float> distances =
        nearest_neighbors(training.exec(), anchors, rows, 1).squared_distances;
    std::ranges::sort(distances.flat());
    return {{},
            {{"far_beyond", std::sqrt(quantile(distances.flat(), kNearShare))}},
            {{"samples", anchors}}};
  }

  bool is_wanted(const FittedStage&, const ProductOptions& products) const override {
    return products.drift;
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    require(layout.components > 0, "it must come after prepare");
    fitted.setting("far_beyond");
    layout.has_drift = true;
    return declare_nearest(
        exec, fitted, layout,
        kernels::divide_up(layout.lines, DriftSample::kLineStep) * layout.samples);
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    const std::size_t samples = tile.raw.samples;
    const std::size_t lines = kernels::divide_up(tile.raw.lines, DriftSample::kLineStep);
    const NeighborsView nearest = take_nearest(tile, lines * samples);
    for (std::size_t first = 0; first < lines * samples; first += samples) {
      find_neighbors(
          exec, stage.array("samples"),
          tile.components.slice(first * DriftSample::kLineStep, samples),
          {nearest.indices.slice(first, samples), nearest.squared_distances.slice(first, samples)});
    }
    const auto limit = static_cast<float>(stage.fitted().setting("far_beyond"));
    tile.drift = {{nearest.squared_distances.data, lines, samples}, limit * limit};
  }

 private:
  static constexpr std::size_t kAnchors = 256;
  static constexpr double kNearShare = 0.99;
};

}  // namespace

void add_familiarity_stages(StageTable& table) {
  table["confidence"] = std::make_unique<Confidence>();
  table["drift"] = std::make_unique<Drift>();
}

}  // namespace swathe::pipeline
