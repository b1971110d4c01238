#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/model/fitted_stage.hpp"
#include "pipeline/runtime/channel_names.hpp"
#include "pipeline/runtime/planner.hpp"
#include "pipeline/runtime/tile_view.hpp"

namespace swathe::pipeline {

class Training;

/// A number that a mission sets as `train.STAGE.NAME`, and that the model keeps as a setting.
struct StageOption {
  enum class Kind { whole, real };

  std::string name;
  double fallback = 0;
  double least = 0;
  double most = 0;
  Kind kind = Kind::whole;
};

/// Works on one tile, through primitives alone: it neither allocates nor waits.
using RunStage = std::function<void(kernels::Executor&, TileView)>;

/// A kind of step in a tier.
struct StageType {
  /// Declares the stage's channels. The fitted stage outlives the result, which is empty for a
  /// stage with nothing to do.
  std::function<RunStage(Planner&, const FittedStage&)> plan;
  /// Learns on the ground, into a fitted stage that already has its name and options. May be empty.
  std::function<void(const Training&, FittedStage&)> fit = {};
  std::vector<StageOption> options = {};

  /// From a class with a constructor like `plan` and a const `run`, and perhaps a static `fit` and
  /// a static `options()`.
  template <class Stage>
  static StageType of() {
    StageType type{[](Planner& plan, const FittedStage& fitted) -> RunStage {
      return [stage = std::make_shared<const Stage>(plan, fitted)](
                 kernels::Executor& exec, TileView tile) { stage->run(exec, tile); };
    }};
    if constexpr (requires { Stage::fit; }) type.fit = Stage::fit;
    if constexpr (requires { Stage::options(); }) type.options = Stage::options();
    return type;
  }
};

using StageTypes = std::map<std::string, StageType, std::less<>>;

/// Those that Swathe comes with. pipeline/stages defines it.
StageTypes built_in_stages();

/// Those, and the program's own.
const StageTypes& stage_types();

/// Throws std::invalid_argument, listing the known names, if there is no such stage.
const StageType& find_stage_type(std::string_view name);

/// Adds a program's own stage. Call it before any thread loads a mission or a model.
void register_stage_type(std::string name, StageType type);

template <class Stage>
void register_stage(std::string name) {
  register_stage_type(std::move(name), StageType::of<Stage>());
}

}  // namespace swathe::pipeline
