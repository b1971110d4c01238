#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "kernels/core/executor.hpp"
#include "pipeline/model/model.hpp"
#include "pipeline/runtime/chain.hpp"
#include "pipeline/runtime/memory_plan.hpp"
#include "pipeline/runtime/products.hpp"
#include "pipeline/runtime/stage_observer.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// How a GPU gets at a tile's bytes. The CPU always reads them in place.
enum class TileAccess {
  automatic,  ///< In place if the GPU is integrated and each band's samples lie together.
  in_place,   ///< For pinned tiles. The first that is not allocates room for uploads, unplanned.
  uploaded,
};

/// What a TileProcessor with these arguments will allocate, the model's own arrays included.
MemoryPlan plan_memory(const kernels::Executor& exec, const Model& model, const TileFormat& format,
                       const ProductOptions& products = {},
                       TileAccess access = TileAccess::automatic);

/// What each stage of one tier contributes to that, in the order that they run.
std::vector<StageMemory> plan_stages(const kernels::Executor& exec, const Model& model,
                                     const TileFormat& format, std::size_t tier,
                                     const ProductOptions& products = {});

/// Runs a model's stages on tiles. It allocates in its constructor and never after.
class TileProcessor {
 public:
  /// `exec` and `model` must outlive it, and nothing else may use `exec` meanwhile.
  TileProcessor(kernels::Executor& exec, const Model& model, const TileFormat& format,
                const ProductOptions& products = {}, TileAccess access = TileAccess::automatic);
  ~TileProcessor();

  /// How many tiles may be started and not yet finished: two on the GPU, where the second uploads
  /// while the first is worked on, and one on the CPU.
  std::size_t depth() const;

  /// Null for none. The observer must last for as long as it is set.
  void observe(StageObserver* observer);

  /// Continues from an earlier TileProducts::background, and returns true. Anything of another size
  /// leaves the background empty.
  bool set_background(std::span<const double> moments);

  /// The tile's bytes must stay as they are until it is finished.
  void start(const Tile& tile, std::size_t tier = 0);

  /// Waits for the oldest started tile. Its products last until the next call of start.
  TileProducts finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace swathe::pipeline
