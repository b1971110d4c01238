#include "pipeline/training/folds.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <vector>

namespace swathe::pipeline {
namespace {

constexpr std::size_t kLargestSide = 16;
constexpr std::size_t kFewestCells = std::size_t{3} * kFolds;

using CellKey = std::tuple<std::size_t, std::size_t, std::size_t>;
using Cells = std::map<CellKey, std::vector<LabelledPixel*>>;

/// The cell at an offset from a pixel. An offset off the scene's start wraps to a cell that is
/// empty.
CellKey cell_at(const TrainingSet& set, const LabelledPixel& pixel, std::size_t side, int down = 0,
                int right = 0) {
  const SceneBlock& block = set.blocks[pixel.block];
  return {block.scene, (block.line + pixel.pixel / block.samples + down) / side,
          (block.sample + pixel.pixel % block.samples + right) / side};
}

Cells cut_into_cells(TrainingSet& set, std::size_t side) {
  Cells cells;
  for (LabelledPixel& pixel : set.labelled) cells[cell_at(set, pixel, side)].push_back(&pixel);
  return cells;
}

/// Each cell goes to the fold that has the least of its classes so far.
void deal(const Cells& cells, std::size_t classes, kernels::Random& random) {
  std::vector<const std::vector<LabelledPixel*>*> order;
  std::vector<double> sizes(classes + 1);
  for (const auto& [key, pixels] : cells) {
    order.push_back(&pixels);
    for (const LabelledPixel* pixel : pixels) ++sizes[pixel->label];
  }
  random.shuffle(std::span(order));
  std::vector<std::array<double, kFolds>> shares(classes + 1);
  for (std::size_t cell = 0; cell < order.size(); ++cell) {
    std::array<double, kFolds> overlaps{};
    for (const LabelledPixel* pixel : *order[cell]) {
      for (unsigned fold = 0; fold < kFolds; ++fold)
        overlaps[fold] += shares[pixel->label][fold] / sizes[pixel->label];
    }
    const auto fold =
        static_cast<std::uint8_t>(std::ranges::min_element(overlaps) - overlaps.begin());
    for (LabelledPixel* pixel : *order[cell]) {
      pixel->cell = static_cast<std::int32_t>(cell);
      pixel->fold = fold;
      shares[pixel->label][fold] += 1 / sizes[pixel->label];
    }
  }
}

}  // namespace

void assign_folds(TrainingSet& set, kernels::Random& random) {
  std::size_t side = kLargestSide;
  while (side > 1 && cut_into_cells(set, side).size() < kFewestCells) side /= 2;
  const Cells cells = cut_into_cells(set, side);
  deal(cells, set.classes, random);

  // A pixel just outside a held-out cell does not train against it either.
  const auto margin = static_cast<int>(side / 8);
  for (LabelledPixel& pixel : set.labelled) {
    for (const int down : {-margin, margin}) {
      for (const int right : {-margin, margin}) {
        const auto cell = cells.find(cell_at(set, pixel, side, down, right));
        if (cell != cells.end()) pixel.barred |= 1U << cell->second.front()->fold;
      }
    }
  }
}

}  // namespace swathe::pipeline
