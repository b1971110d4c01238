#include "pipeline/released/block_runner.hpp"

#include "kernels/segment/rhseg.hpp"
#include "pipeline/training/block_chain.hpp"

namespace swathe::pipeline {

BlockRunner::BlockRunner(kernels::Executor& exec, std::span<const FittedStage> later_stages,
                         const TileLayout& largest)
    : exec_(exec),
      stages_(behind_identity(later_stages, largest.bands)),
      chain_(exec, stages_, largest, {}),
      input_(exec.allocate<float>(largest.pixels(), largest.bands)),
      outputs_(exec.allocate<std::byte>(chain_.plan().layout.output_bytes)) {}

TileData BlockRunner::run(kernels::MatrixView<const float> components, std::size_t lines) {
  exec_.copy(components.flat(), input_.data());
  const kernels::RawLines raw{.bytes = reinterpret_cast<const std::byte*>(input_.data()),
                              .lines = lines,
                              .samples = components.rows / lines,
                              .bands = components.cols};
  return chain_.run(exec_, raw, outputs_.data());
}

TileLayout block_layout(const TrainingSet& set) {
  return {kernels::kBlockSide, kernels::kBlockSide, set.prepare.array("weights").cols, set.classes};
}

}  // namespace swathe::pipeline
