#include "pipeline/training/validation.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "pipeline/training/block_chain.hpp"
#include "pipeline/training/folds.hpp"
#include "pipeline/training/recipe.hpp"

namespace swathe::pipeline {
namespace {

/// Scoring runs whole blocks, so it keeps to those with the most labelled pixels.
std::vector<std::size_t> blocks_to_score(const TrainingSet& set) {
  constexpr std::size_t kMostBlocks = 48;
  std::vector<std::size_t> counts(set.blocks.size());
  for (const LabelledPixel& pixel : set.labelled) ++counts[pixel.block];
  std::vector<std::size_t> blocks(counts.size());
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::stable_sort(blocks, std::greater(),
                           [&](std::size_t block) { return counts[block]; });
  blocks.resize(std::min(blocks.size(), kMostBlocks));
  return blocks;
}

void score_fold(const Training& training, unsigned fold, Validation& validation) {
  const TrainingSet& set = training.set();
  BlockChain chain(training.exec(), std::span(training.stages()).subspan(1), block_size(set));
  kernels::require(chain.has(channels::kLabels), "the stages give no label for each pixel; is '",
                   training.options().classifier, "' a classifier?");
  for (const std::size_t block : blocks_to_score(set)) {
    std::vector<const LabelledPixel*> held_out;
    std::vector<std::uint32_t> pixels;
    for (const LabelledPixel& pixel :
         std::ranges::equal_range(set.labelled, block, {}, &LabelledPixel::block)) {
      if (pixel.fold != fold) continue;
      held_out.push_back(&pixel);
      pixels.push_back(pixel.pixel);
    }
    if (pixels.empty()) continue;
    chain.run(set.blocks[block]);
    const kernels::Matrix<Label> labels = chain.rows_of<Label>(channels::kLabels, pixels);
    validation.pixels += pixels.size();
    for (std::size_t i = 0; i < pixels.size(); ++i)
      validation.right_by_cell[held_out[i]->cell] += labels(i, 0) == held_out[i]->label ? 1 : 0;
  }
}

}  // namespace

double Validation::accuracy() const {
  double right = 0;
  for (const auto& [cell, count] : right_by_cell) right += count;
  return pixels == 0 ? 0 : right / static_cast<double>(pixels);
}

double Validation::error_against(const Validation& other) const {
  if (right_by_cell.size() < 2) return 1;
  const auto cells = static_cast<double>(right_by_cell.size());
  const double mean = (accuracy() - other.accuracy()) * static_cast<double>(pixels) / cells;
  double squares = 0;
  for (const auto& [cell, count] : right_by_cell)
    squares += std::pow(count - other.right_by_cell.at(cell) - mean, 2);
  return std::sqrt(squares * cells / (cells - 1)) / static_cast<double>(pixels);
}

Validation validate(const Training& features) {
  Validation validation;
  for (unsigned fold = 0; fold < kFolds; ++fold) {
    Training training = features;
    training.hold_out(fold);
    if (training.samples().empty()) continue;
    add_labelling_stages(training);
    score_fold(training, fold, validation);
  }
  return validation;
}

}  // namespace swathe::pipeline
