// A Stage as a StageType, for register_stage.

#include "pipeline/released/stage.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "pipeline/released/stage_table.hpp"
#include "pipeline/released/tile_fields.hpp"

namespace swathe::pipeline {
namespace {

/// Those that the stages of products write, which must not run for this stage's sake.
constexpr std::array kOptionalChannels{channels::kConfidence, channels::kDrift,
                                       channels::kAnomaly,    channels::kPreview,
                                       channels::kRegions,    channels::kRegionSpectra};

/// A Stage may read or replace any field, so this reads every channel and writes each anew.
class AdaptedStage {
 public:
  AdaptedStage(const Stage& stage, Planner& plan, const FittedStage& fitted)
      : stage_(stage),
        before_(released::layout_of(plan.exec(), plan.layout().channels, plan.layout().size,
                                    plan.products())),
        after_(before_),
        earlier_channels_(plan.layout().channels.size()),
        loaded_(fitted, [&plan](auto host) { return plan.load(host); }) {
    read_everything(plan);
    plan.need_scratch(stage.declare(plan.exec(), fitted, after_));
    if (after_.output_bytes > 0)
      memory_ = plan.temporary<std::uint8_t>(Shape::fixed(1, after_.output_bytes));
    if (after_.has_anomaly && !before_.has_anomaly)
      background_ = plan.state<double>(channels::kBackground, after_.bins + 1, after_.bins + 1);
    released::declare_fields(plan, after_);
    own_channels_ = plan.layout().channels.size() - earlier_channels_;
    plan.keep();
  }

  void run(kernels::Executor& exec, TileView tile) const {
    const std::span<Channel> channels = tile.state().channels;
    TileData data{tile.raw(),
                  kernels::BumpAllocator(reinterpret_cast<std::byte*>(tile[memory_].data)),
                  after_.products, after_.region_spectra, tile[background_]};
    data.reserved_bytes = after_.output_bytes;
    released::read_fields(tile, channels.first(earlier_channels_), before_, data);
    const TileData given = data;
    stage_.run(exec, loaded_, data);
    if (data.memory.used_bytes() > data.reserved_bytes)
      throw std::logic_error("a stage took more than it reserved");

    // Before an embedding the rows and the features are one channel, whichever was replaced.
    if (after_.dimensions == 0 && data.features.data == given.features.data)
      data.features = data.rows;
    if (after_.dimensions == 0) data.rows = data.features;
    if (tile.state().halo_lines == 0) tile.state().raw = data.raw;
    released::write_fields(tile.state(), channels.subspan(earlier_channels_, own_channels_), after_,
                           data);
  }

 private:
  void read_everything(Planner& plan) const {
    if (plan.has(channels::kAnchors))
      plan.lookup<kernels::MatrixView<const float>>(channels::kAnchors);
    TileData none{{}, kernels::BumpAllocator()};
    released::visit_fields(
        before_, none,
        [&]<class Field>(std::string_view name, bool is_present, Shape shape, Field&) {
          if (std::ranges::count(kOptionalChannels, name) > 0) plan.may_use(name);
          if (is_present) plan.read<released::ValueOf<Field>>(name, shape);
        });
  }

  const Stage& stage_;
  TileLayout before_;
  TileLayout after_;
  std::size_t earlier_channels_;
  std::size_t own_channels_ = 0;
  LoadedStage loaded_;
  Output<std::uint8_t> memory_;
  Output<double> background_;
};

/// The program's own stages, and those of today's kind that it has asked for.
StageTable& known_stages() {
  static StageTable stages;
  return stages;
}

}  // namespace

const Stage& find_stage(std::string_view name) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto known = known_stages().find(name);
  if (known != known_stages().end()) return *known->second;
  return *known_stages().emplace(name, released::as_stage(name)).first->second;
}

void register_stage(std::string name, std::unique_ptr<const Stage> stage) {
  const Stage* held = stage.get();
  const auto plan = [held](Planner& planner, const FittedStage& fitted) -> RunStage {
    if (!held->is_wanted(fitted, planner.products())) return {};
    return std::bind_front(&AdaptedStage::run,
                           std::make_shared<const AdaptedStage>(*held, planner, fitted));
  };
  const auto fit = [held](const Training& training, FittedStage& fitted) {
    fitted = held->fit(training);
  };
  register_stage_type(name, {plan, fit});
  known_stages().emplace(std::move(name), std::move(stage));
}

}  // namespace swathe::pipeline
