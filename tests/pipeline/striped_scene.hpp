#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pipeline/products/product_set.hpp"
#include "pipeline/runtime/processor.hpp"
#include "pipeline/training/train.hpp"

namespace swathe::test {

/// Three noisy materials in stripes along the flight, as 16-bit BIL lines in memory.
struct StripedScene {
  StripedScene(std::size_t lines, std::size_t samples, std::size_t bands);

  /// All of it as one tile.
  pipeline::Tile tile() const;
  pipeline::TrainingScene for_training() const;
  double accuracy(const std::vector<pipeline::Label>& map) const;

  pipeline::TileFormat format;
  std::vector<hal::LineInfo> line_infos;
  std::vector<std::uint16_t> values;
  std::vector<pipeline::Label> truth;
};

/// The default chain, with counts to suit a small scene.
pipeline::TrainOptions small_options();

pipeline::Model train_on(kernels::Executor& exec, const StripedScene& scene,
                         const pipeline::TrainOptions& options = small_options());

/// What a flight with these products would ask for.
pipeline::Request request_for(const pipeline::Model& model, const pipeline::TileFormat& format,
                              const pipeline::ProductOptions& options = {});

std::vector<pipeline::Label> process(pipeline::Processor& processor, const pipeline::Tile& tile,
                                     std::size_t tier = 0);
std::vector<pipeline::Label> process(kernels::Executor& exec, const pipeline::Model& model,
                                     const StripedScene& scene);

}  // namespace swathe::test
