#include "pipeline/training/block_chain.hpp"

#include <algorithm>
#include <string>

#include "kernels/segment/rhseg.hpp"
#include "pipeline/model/conditioning.hpp"

namespace swathe::pipeline {
namespace {

Request training_request() {
  Request request;
  request.fetch<float>(channels::kFeatures, std::nullopt);
  request.fetch_if_present<std::int32_t>(channels::kPixelPools);
  request.fetch_if_present<Label>(channels::kLabels, std::nullopt);
  return request;
}

}  // namespace

std::vector<FittedStage> behind_identity(std::span<const FittedStage> later_stages,
                                         std::size_t components) {
  kernels::Matrix<float> identity(components, components);
  for (std::size_t c = 0; c < components; ++c) identity(c, c) = 1;
  std::vector<FittedStage> stages = {
      {std::string(kPrepareStage),
       {},
       {{"mean", kernels::Matrix<float>(components, 1)}, {"weights", identity}}}};
  for (const FittedStage& stage : later_stages) {
    if (std::ranges::count(kProductStages, stage.name) == 0) stages.push_back(stage);
  }
  return stages;
}

BlockChain::BlockChain(kernels::Executor& exec, std::span<const FittedStage> later_stages,
                       TileSize largest)
    : exec_(exec),
      stages_(behind_identity(later_stages, largest.bands)),
      request_(training_request()),
      arrays_(exec),
      chain_(exec, stages_, largest, request_, std::ref(arrays_)),
      input_(exec.allocate<float>(largest.lines * largest.samples, largest.bands)),
      outputs_(exec.allocate<std::byte>(chain_.output_bytes())) {
  for (Channel& channel : chain_.channels()) {
    if (channel.kind != Channel::Kind::state) continue;
    const std::size_t row_bytes = channel.shape.cols * channel.type.bytes;
    channel.address =
        state_.emplace_back(exec.allocate<std::byte>(channel.shape.count, row_bytes)).data();
  }
}

void BlockChain::run(kernels::MatrixView<const float> components, std::size_t lines) {
  // Blocks lie apart, so each is a flight's first tile.
  for (const kernels::Buffer<std::byte>& state : state_) exec_.zero(state.flat());
  exec_.copy(components.flat(), input_.data());
  const kernels::RawLines raw{.bytes = reinterpret_cast<const std::byte*>(input_.data()),
                              .lines = lines,
                              .samples = components.rows / lines,
                              .bands = components.cols};
  tile_ = chain_.run(exec_, raw, 0, outputs_.data());
}

TileSize block_size(const TrainingSet& set) {
  return {kernels::kBlockSide, kernels::kBlockSide, set.prepare.array("weights").cols, set.classes};
}

}  // namespace swathe::pipeline
