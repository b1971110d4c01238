#include "pipeline/released/chain.hpp"

#include "pipeline/released/tile_fields.hpp"
#include "pipeline/runtime/stage_chain.hpp"

namespace swathe::pipeline {
namespace {

TileSize size_of(const TileLayout& input) {
  return {input.lines, input.samples, input.bands, input.classes};
}

/// A Chain may end anywhere, and gives all that its stages made.
Request request_for_chain(const ProductOptions& products) {
  Request request = released::request_of(products);
  request.fetch_if_present<float>(channels::kFeatures, std::nullopt);
  request.fetch_if_present<std::int32_t>(channels::kNeighbors, std::nullopt);
  request.fetch_if_present<std::int32_t>(channels::kSegments);
  return request;
}

ChainPlan plan_of(const kernels::Executor& exec, const StageChain& chain, const TileLayout& input,
                  const ProductOptions& products) {
  ChainPlan plan{released::layout_of(exec, chain.channels(), size_of(input), products),
                 chain.scratch_bytes(), chain.memory()};
  plan.layout.output_bytes = chain.output_bytes();
  return plan;
}

}  // namespace

ChainPlan plan_chain(const kernels::Executor& exec, std::span<const FittedStage> stages,
                     const TileLayout& input, const ProductOptions& products) {
  if (input.components == 0) {
    const Request request = request_for_chain(products);
    return plan_of(exec, StageChain(exec, stages, size_of(input), request), input, products);
  }
  // These stages go on from where others have ended.
  ChainPlan plan{input};
  plan.layout.products = products;
  for (const FittedStage& fitted : stages) {
    const Stage& stage = find_stage(fitted.name);
    if (!stage.is_wanted(fitted, products)) continue;
    const std::size_t earlier_bytes = plan.layout.output_bytes;
    const std::size_t scratch_bytes = stage.declare(exec, fitted, plan.layout);
    plan.scratch_bytes = std::max(plan.scratch_bytes, scratch_bytes);
    plan.stages.push_back({fitted.name, fitted.array_bytes(),
                           plan.layout.output_bytes - earlier_bytes, scratch_bytes});
  }
  return plan;
}

struct Chain::Loaded {
  Loaded(kernels::Executor& exec, std::span<const FittedStage> stages, TileSize size,
         const ProductOptions& products)
      : request(request_for_chain(products)),
        arrays(exec),
        chain(exec, stages, size, request, std::ref(arrays)) {}

  Request request;
  ArrayStore arrays;
  StageChain chain;
};

Chain::Chain(kernels::Executor& exec, std::span<const FittedStage> stages, const TileLayout& input,
             const ProductOptions& products)
    : loaded_(std::make_shared<Loaded>(exec, stages, size_of(input), products)),
      plan_(plan_of(exec, loaded_->chain, input, products)) {}

TileData Chain::run(kernels::Executor& exec, const kernels::RawLines& raw, std::byte* memory,
                    StageObserver* observer, kernels::MatrixView<double> background) const {
  StageChain& chain = loaded_->chain;
  for (Channel& channel : chain.channels()) {
    if (channel.kind != Channel::Kind::state) continue;
    kernels::require(channel.name == channels::kBackground &&
                         background.size() == channel.shape.count * channel.shape.cols,
                     "a Chain was given no room for the state '", channel.name, "'");
    channel.address = reinterpret_cast<std::byte*>(background.data);
  }
  const TileLayout& layout = plan_.layout;
  TileData data{raw, kernels::BumpAllocator(memory), layout.products, layout.region_spectra,
                background};
  data.take<std::byte>(layout.output_bytes);
  released::read_fields(chain.run(exec, raw, 0, memory, observer), chain.channels(), layout, data);
  return data;
}

}  // namespace swathe::pipeline
