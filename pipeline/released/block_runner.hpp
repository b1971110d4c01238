#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pipeline/released/chain.hpp"

namespace swathe::pipeline {

/// Runs the stages after the first on components in host memory, as a flight would run them.
class BlockRunner {
 public:
  /// `largest` has the size of the largest image to come, its components as the bands.
  BlockRunner(kernels::Executor& exec, std::span<const FittedStage> later_stages,
              const TileLayout& largest);

  /// A row of NaN has no data. The result lasts until the next run.
  TileData run(kernels::MatrixView<const float> components, std::size_t lines);

 private:
  kernels::Executor& exec_;
  std::vector<FittedStage> stages_;
  Chain chain_;
  kernels::Buffer<float> input_;
  kernels::Buffer<std::byte> outputs_;
};

/// The layout of a whole block of the set.
TileLayout block_layout(const TrainingSet& set);

}  // namespace swathe::pipeline
