#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/released/stage.hpp"
#include "pipeline/runtime/memory_plan.hpp"
#include "pipeline/runtime/stage_observer.hpp"

namespace swathe::pipeline {

/// What a list of stages needs, for tiles up to one size.
struct ChainPlan {
  TileLayout layout;
  std::size_t scratch_bytes = 0;         ///< The most that any one stage borrows.
  std::vector<StageMemory> stages = {};  ///< Those that run.
};

/// `input` has the tile's size and the legend's. Throws std::invalid_argument, naming the stage,
/// if one cannot run where it stands.
ChainPlan plan_chain(const kernels::Executor& exec, std::span<const FittedStage> stages,
                     const TileLayout& input,
                     const ProductOptions& products = ProductOptions::all());

/// A list of stages, loaded and ready to run. The fitted stages must outlive it.
class Chain {
 public:
  Chain(kernels::Executor& exec, std::span<const FittedStage> stages, const TileLayout& input,
        const ProductOptions& products);

  const ChainPlan& plan() const { return plan_; }

  /// Queues every stage, with their outputs in `memory`, which has the layout's output_bytes.
  /// Only alerts need the `background`, whose moments they update.
  TileData run(kernels::Executor& exec, const kernels::RawLines& raw, std::byte* memory,
               StageObserver* observer = nullptr,
               kernels::MatrixView<double> background = {}) const;

 private:
  struct Loaded;

  std::shared_ptr<Loaded> loaded_;
  ChainPlan plan_;
};

}  // namespace swathe::pipeline
