#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "kernels/core/executor.hpp"
#include "pipeline/released/loaded_stage.hpp"
#include "pipeline/released/tile_data.hpp"
#include "pipeline/training/training.hpp"

namespace swathe::pipeline {

/// A kind of step in a tier. It has no state: what it learns goes into a FittedStage.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Learns on the ground, from pixels that the earlier stages have worked on. The caller names it.
  virtual FittedStage fit(const Training& training) const = 0;

  /// Checks `fitted` against the earlier stages, reserves its output in `layout`, and returns the
  /// bytes of scratch that `run` will borrow. Throws std::invalid_argument if it cannot run.
  virtual std::size_t declare(const kernels::Executor& exec, const FittedStage& fitted,
                              TileLayout& layout) const = 0;

  /// False for a stage that only makes a product which this flight does not ask for.
  virtual bool is_wanted(const FittedStage& /*fitted*/, const ProductOptions& /*products*/) const {
    return true;
  }

  /// Works on one tile, through primitives alone: it neither allocates nor waits.
  virtual void run(kernels::Executor& exec, const LoadedStage& stage, TileData& tile) const = 0;
};

/// Throws std::invalid_argument, listing the known names, if there is no such stage.
const Stage& find_stage(std::string_view name);

/// Adds a program's own stage. Call it before any thread loads or trains a model.
void register_stage(std::string name, std::unique_ptr<const Stage> stage);

}  // namespace swathe::pipeline
