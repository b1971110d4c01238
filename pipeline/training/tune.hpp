#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "pipeline/training/train.hpp"

namespace swathe::pipeline {

/// What the full tier may take for one tile of the first scene.
struct TuningBudget {
  std::size_t tile_lines = kDefaultTileLines;
  std::optional<std::size_t> memory_bytes = {};
  std::optional<double> tile_seconds = {};  ///< Timed on the executor that tunes.
};

struct Trial {
  TrainOptions options;
  double accuracy = 0;  ///< From 0 to 1, on labelled pixels held out in spatial blocks.
  double error = 0;     ///< The standard error of its difference from the first trial.
  std::size_t memory_bytes = 0;
  double tile_seconds = 0;
  bool within_budget = true;
};

struct Tuning {
  std::vector<Trial> trials;  ///< The first has the options that were given.
  std::size_t chosen = 0;
};

/// Starts from the context chain and tries less context, other classifiers, the vote, Isomap and
/// the given options in turn, by cross-validation. It takes a change only for a clear gain. Throws
/// std::invalid_argument if no trial is within the budget.
Tuning tune(kernels::Executor& exec, std::span<const TrainingScene> scenes, std::size_t classes,
            const TrainOptions& options, const TuningBudget& budget = {});

}  // namespace swathe::pipeline
