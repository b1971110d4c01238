#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pipeline/stage.hpp"

namespace swathe::pipeline {

/// What a list of stages needs, for tiles up to one size.
struct ChainPlan {
  TileLayout layout;
  std::size_t data_bytes = 0;     ///< For the TileData.
  std::size_t scratch_bytes = 0;  ///< The most that any one stage borrows.
};

/// `input` has the tile's size and the legend's. Throws std::invalid_argument, naming the stage,
/// if one cannot run where it stands.
ChainPlan plan_chain(const kernels::Executor& exec, std::span<const FittedStage> stages,
                     TileLayout input);

/// A list of stages, loaded and ready to run. The fitted stages must outlive it.
class Chain {
 public:
  Chain(kernels::Executor& exec, std::span<const FittedStage> stages, const TileLayout& input);

  const ChainPlan& plan() const { return plan_; }

  /// Queues every stage, with the tile's data in `memory`, which has plan().data_bytes.
  TileData run(kernels::Executor& exec, const kernels::RawLines& raw, std::byte* memory) const;

 private:
  struct Step {
    const Stage* stage;
    LoadedStage loaded;
  };

  ChainPlan plan_;
  std::vector<Step> steps_;
};

}  // namespace swathe::pipeline
