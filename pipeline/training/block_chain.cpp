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
      input_(exec.allocate<float>((largest.lines + 2 * chain_.halo_lines()) * largest.samples,
                                  largest.bands)),
      outputs_(exec.allocate<std::byte>(chain_.output_bytes())) {
  for (Channel& channel : chain_.channels()) {
    if (channel.kind != Channel::Kind::state) continue;
    const std::size_t row_bytes = channel.shape.cols * channel.type.bytes;
    channel.address =
        state_.emplace_back(exec.allocate<std::byte>(channel.shape.count, row_bytes)).data();
  }
}

void BlockChain::run(kernels::MatrixView<const float> components, std::size_t lines,
                     std::size_t halo_lines) {
  // Blocks lie apart, so each is a flight's first tile.
  for (const kernels::Buffer<std::byte>& state : state_) exec_.zero(state.flat());
  exec_.copy(components.flat(), input_.data());
  const kernels::RawLines raw{.bytes = reinterpret_cast<const std::byte*>(input_.data()),
                              .lines = lines,
                              .samples = components.rows / lines,
                              .bands = components.cols};
  tile_ = chain_.run(exec_, raw, halo_lines, outputs_.data());
}

void BlockChain::run(const SceneBlock& block) {
  const std::size_t halo_lines = std::min(chain_.halo_lines(), block.margin);
  block_samples_ = block.samples;
  left_samples_ = halo_lines > 0 ? block.left_samples : 0;
  if (halo_lines == 0) return run(block.components, block.lines);
  const std::size_t samples = block.surroundings.rows() / (block.lines + 2 * block.margin);
  const std::size_t lines = block.lines + 2 * halo_lines;
  run(block.surroundings.view().slice((block.margin - halo_lines) * samples, lines * samples),
      lines, halo_lines);
}

std::vector<std::size_t> BlockChain::row_numbers(std::string_view name,
                                                 std::span<const std::uint32_t> pixels) const {
  const Channel* channel = chain_.find(name);
  kernels::require(channel != nullptr, "no stage gives '", name, "'");
  const bool is_pooled = channel->shape.per == Shape::Rows::pools;
  const auto pools =
      is_pooled ? download<std::int32_t>(channels::kPixelPools) : kernels::Matrix<std::int32_t>();
  std::vector<std::size_t> rows;
  rows.reserve(pixels.size());
  for (const std::uint32_t pixel : pixels) {
    const std::size_t row =
        pixel / block_samples_ * tile_.value().samples() + left_samples_ + pixel % block_samples_;
    rows.push_back(is_pooled ? pools(row, 0) : row);
  }
  return rows;
}

TileSize block_size(const TrainingSet& set) {
  return {kernels::kBlockSide, kernels::kBlockSide + 2 * set.margin,
          set.prepare.array("weights").cols, set.classes};
}

}  // namespace swathe::pipeline
