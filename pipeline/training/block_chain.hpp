#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "pipeline/runtime/stage_chain.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// Every model has these for its products. They need raw lines, which a block no longer has.
inline constexpr std::array kProductStages{"drift", "anomaly", "preview", "region-spectra"};

/// Runs the stages after the first on components in host memory, as a flight would run them.
class BlockChain {
 public:
  /// `largest` has the size of the largest image to come, its components as the bands.
  BlockChain(kernels::Executor& exec, std::span<const FittedStage> later_stages, TileSize largest);

  /// A row of NaN has no data.
  void run(kernels::MatrixView<const float> components, std::size_t lines);

  /// The features, the pixels' pools or the labels of the last run. Empty if there are none.
  template <class T>
  kernels::Matrix<T> download(std::string_view name) const {
    return exec_.download(tile_.value()[chain_.input<T>(name)]);
  }

 private:
  kernels::Executor& exec_;
  std::vector<FittedStage> stages_;
  Request request_;
  ArrayStore arrays_;
  StageChain chain_;
  kernels::Buffer<float> input_;
  kernels::Buffer<std::byte> outputs_;
  std::vector<kernels::Buffer<std::byte>> state_;
  std::optional<TileView> tile_;
};

/// The size of a whole block of the set.
TileSize block_size(const TrainingSet& set);

/// The components stand in for raw lines, behind a first stage that changes nothing.
std::vector<FittedStage> behind_identity(std::span<const FittedStage> later_stages,
                                         std::size_t components);

}  // namespace swathe::pipeline
