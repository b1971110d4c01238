#pragma once

#include <cstddef>
#include <span>

#include "kernels/core/executor.hpp"
#include "pipeline/released/tile_products.hpp"
#include "pipeline/runtime/processor.hpp"

namespace swathe::pipeline {

/// What a TileProcessor with these arguments will allocate, the model's own arrays included.
MemoryPlan plan_memory(const kernels::Executor& exec, const Model& model, const TileFormat& format,
                       const ProductOptions& products = {},
                       TileAccess access = TileAccess::automatic);

/// What each stage of one tier contributes to that, in the order that they run.
std::vector<StageMemory> plan_stages(const kernels::Executor& exec, const Model& model,
                                     const TileFormat& format, std::size_t tier,
                                     const ProductOptions& products = {});

/// Runs a model's stages on tiles. It allocates in its constructor and never after.
class TileProcessor : public Processor {
 public:
  /// `exec` and `model` must outlive it, and nothing else may use `exec` meanwhile.
  TileProcessor(kernels::Executor& exec, const Model& model, const TileFormat& format,
                const ProductOptions& products = {}, TileAccess access = TileAccess::automatic);

  /// Continues from an earlier TileProducts::background, and returns true. Anything of another size
  /// leaves the background empty.
  bool set_background(std::span<const double> moments);

  /// Waits for the oldest started tile. Its products last until the next call of start.
  TileProducts finish();
};

}  // namespace swathe::pipeline
