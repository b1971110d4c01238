#pragma once

#include <algorithm>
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

  /// A row of NaN has no data. The `lines` include the halo.
  void run(kernels::MatrixView<const float> components, std::size_t lines,
           std::size_t halo_lines = 0);
  /// With the block's surroundings, if it has them and a stage needs a halo.
  void run(const SceneBlock& block);

  bool has(std::string_view name) const { return chain_.find(name) != nullptr; }

  /// After a run on a block, the rows of a channel for these pixels of it. A pixel in a pool gets
  /// its pool's row, and so must have data.
  template <class T>
  kernels::Matrix<T> rows_of(std::string_view name, std::span<const std::uint32_t> pixels) const {
    const kernels::Matrix<T> all = download<T>(name);
    kernels::Matrix<T> taken(pixels.size(), all.cols());
    const std::vector<std::size_t> rows = row_numbers(name, pixels);
    for (std::size_t i = 0; i < rows.size(); ++i)
      std::copy_n(all.row(rows[i]), all.cols(), taken.row(i));
    return taken;
  }

  /// The features, the pixels' pools or the labels of the last run. Empty if there are none.
  template <class T>
  kernels::Matrix<T> download(std::string_view name) const {
    return exec_.download(tile_.value()[chain_.input<T>(name)]);
  }

 private:
  std::vector<std::size_t> row_numbers(std::string_view name,
                                       std::span<const std::uint32_t> pixels) const;

  kernels::Executor& exec_;
  std::vector<FittedStage> stages_;
  Request request_;
  ArrayStore arrays_;
  StageChain chain_;
  kernels::Buffer<float> input_;
  kernels::Buffer<std::byte> outputs_;
  std::vector<kernels::Buffer<std::byte>> state_;
  std::optional<TileView> tile_;
  std::size_t block_samples_ = 1;
  std::size_t left_samples_ = 0;
};

/// The size of a whole block of the set, with its margin of samples.
TileSize block_size(const TrainingSet& set);

/// The components stand in for raw lines, behind a first stage that changes nothing.
std::vector<FittedStage> behind_identity(std::span<const FittedStage> later_stages,
                                         std::size_t components);

}  // namespace swathe::pipeline
