#include "pipeline/training/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>
#include <vector>

#include "kernels/neighbors/knn.hpp"
#include "pipeline/training/blocks.hpp"
#include "pipeline/training/codebook.hpp"
#include "pipeline/training/fit_prepare.hpp"
#include "pipeline/training/folds.hpp"
#include "pipeline/training/training.hpp"

namespace swathe::pipeline {
namespace {

using kernels::require;
using ByClass = std::vector<std::vector<LabelledPixel>>;

void add_if_it_has_data(ByClass& by_class, const TrainingSet& set, LabelledPixel pixel) {
  if (pixel.label == kNoData || pixel.label == kUnknown) return;
  if (!std::isnan(set.blocks[pixel.block].components(pixel.pixel, 0)))
    by_class[pixel.label - 1].push_back(pixel);
}

ByClass given_labels(const TrainingSet& set, std::span<const TrainingScene> scenes) {
  std::vector<std::size_t> widths;
  for (const TrainingScene& scene : scenes) widths.push_back(scene.open()->info().format.samples);
  ByClass by_class(set.classes);
  for (std::uint32_t b = 0; b < set.blocks.size(); ++b) {
    const SceneBlock& block = set.blocks[b];
    const std::vector<Label>& labels = scenes[block.scene].labels;
    for (std::uint32_t p = 0; !labels.empty() && p < block.components.rows(); ++p) {
      const std::size_t pixel =
          (block.line + p / block.samples) * widths[block.scene] + block.sample + p % block.samples;
      add_if_it_has_data(by_class, set, {b, p, labels[pixel]});
    }
  }
  return by_class;
}

/// Finds the classes, and labels each pixel with the nearest.
ByClass cluster_labels(kernels::Executor& exec, TrainingSet& set, const TrainOptions& options) {
  constexpr std::size_t kIterations = 25;
  require(options.clusters <= set.classes, "the legend has ", set.classes, " entries for ",
          options.clusters, " clusters");
  set.clusters =
      fit_codebook(exec, Training(exec, set, options).scene_rows(), options.clusters, kIterations);
  ByClass by_class(set.classes);
  for (std::uint32_t b = 0; b < set.blocks.size(); ++b) {
    kernels::Matrix<float> pixels = set.blocks[b].components;
    std::ranges::replace_if(pixels.flat(), [](float value) { return std::isnan(value); }, 0.0F);
    const auto nearest = nearest_neighbors(exec, set.clusters, pixels, 1).indices;
    for (std::uint32_t p = 0; p < pixels.rows(); ++p)
      add_if_it_has_data(by_class, set, {b, p, static_cast<Label>(nearest(p, 0) + 1)});
  }
  return by_class;
}

}  // namespace

std::vector<LabelledPixel> thinned(ByClass by_class, std::size_t total, kernels::Random& random) {
  std::ranges::stable_sort(by_class, {}, &std::vector<LabelledPixel>::size);
  std::vector<LabelledPixel> kept;
  for (std::size_t rank = 0; rank < by_class.size(); ++rank) {
    const std::size_t share = std::max<std::size_t>(total / (by_class.size() - rank), 1);
    const std::size_t count = std::min(by_class[rank].size(), share);
    random.shuffle(std::span(by_class[rank]));
    std::copy_n(by_class[rank].begin(), count, std::back_inserter(kept));
    total -= std::min(count, total);
  }
  std::ranges::sort(kept, {}, [](const LabelledPixel& p) { return std::tuple(p.block, p.pixel); });
  return kept;
}

TrainingSet sample_scenes(kernels::Executor& exec, std::span<const TrainingScene> scenes,
                          std::size_t classes, const TrainOptions& options) {
  kernels::Random random(options.seed);
  TrainingSet set{fit_prepare(exec, scenes, options), classes};
  set.margin = block_margin(options);
  set.blocks = read_blocks(exec, scenes, set.prepare, classes, options, random);
  set.labelled =
      thinned(options.clusters > 0 ? cluster_labels(exec, set, options) : given_labels(set, scenes),
              options.samples, random);
  require(!set.labelled.empty(), "no labelled pixel has data");
  assign_folds(set, random);
  return set;
}

}  // namespace swathe::pipeline
