// A StageType as a Stage, for find_stage.

#include "pipeline/released/stage_table.hpp"

#include <algorithm>

#include "pipeline/released/tile_fields.hpp"
#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {
namespace {

class WrappedType final : public Stage {
 public:
  explicit WrappedType(std::string_view name) : name_(name), type_(find_stage_type(name)) {}

  FittedStage fit(const Training& training) const override {
    FittedStage fitted;
    for (const StageOption& option : type_.options) fitted.settings[option.name] = option.fallback;
    if (type_.fit) type_.fit(training, fitted);
    return fitted;
  }

  bool is_wanted(const FittedStage& fitted, const ProductOptions& products) const override {
    if (name_ == "confidence")
      return products.confidence || fitted.settings.contains("unknown_beyond");
    if (name_ == "drift") return products.drift;
    if (name_ == "anomaly") return products.alerts;
    if (name_ == "preview") return products.preview;
    return name_ != "region-spectra" || products.regions;
  }

  std::size_t declare(const kernels::Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    ChainLayout chain = chain_of(exec, layout);
    Planner plan(chain);
    type_.plan(plan, fitted);
    const TileLayout before = layout;
    layout = released::layout_of(exec, chain.channels, chain.size, before.products);
    layout.output_bytes = before.output_bytes + chain.output_bytes;
    layout.prepare_scratch_bytes =
        std::max(layout.prepare_scratch_bytes, before.prepare_scratch_bytes);
    // The layout does not tell the stage what reading the raw lines again will borrow.
    return plan.needs().scratch_bytes + before.prepare_scratch_bytes;
  }

  void run(kernels::Executor& exec, const LoadedStage& stage, TileData& data) const override {
    const TileLayout before = released::layout_of(data);
    ChainLayout chain = chain_of(exec, before);
    TileState tile{.raw = data.raw};
    released::write_fields(tile, chain.channels, before, data);
    chain.load = [&stage](std::span<const std::byte> host) {
      return stage.address_of(host.data());
    };
    Planner plan(chain);
    const RunStage run_stage = type_.plan(plan, stage.fitted());

    std::byte* const memory = data.take<std::byte>(chain.output_bytes).data;
    for (Channel& channel : chain.channels) {
      if (channel.kind == Channel::Kind::tile) channel.address = memory + channel.offset;
      if (channel.kind != Channel::Kind::state) continue;
      kernels::require(channel.name == channels::kBackground &&
                           data.background.size() == channel.shape.count * channel.shape.cols,
                       "TileData has no room for the state '", channel.name, "'");
      channel.address = reinterpret_cast<std::byte*>(data.background.data);
    }
    tile.channels = std::move(chain.channels);
    if (run_stage) run_stage(exec, TileView(tile, 0));
    const TileLayout after = released::layout_of(exec, tile.channels, chain.size, data.products);
    released::read_fields(TileView(tile, 0), tile.channels, after, data);
  }

 private:
  static ChainLayout chain_of(const kernels::Executor& exec, const TileLayout& layout) {
    ChainLayout chain{
        exec, {layout.lines, layout.samples, layout.bands, layout.classes}, layout.products};
    Planner earlier(chain);
    released::declare_fields(earlier, layout);
    return chain;
  }

  std::string name_;
  const StageType& type_;
};

void add_stages(StageTable& table, const StageTypes& types) {
  for (const auto& [name, type] : types) table[name] = released::as_stage(name);
}

}  // namespace

std::unique_ptr<const Stage> released::as_stage(std::string_view name) {
  return std::make_unique<WrappedType>(name);
}

void add_prepare_stage(StageTable& table) {
  add_stages(table, prepare_stage());
}

void add_familiarity_stages(StageTable& table) {
  add_stages(table, familiarity_stages());
}

void add_spectra_stages(StageTable& table) {
  add_stages(table, full_spectra_stages());
}

void add_embedding_stages(StageTable& table) {
  add_stages(table, embedding_stages());
}

void add_classifier_stages(StageTable& table) {
  add_stages(table, classifier_stages());
}

void add_spatial_stages(StageTable& table) {
  add_stages(table, spatial_stages());
}

}  // namespace swathe::pipeline
