#include "pipeline/training/tune.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "kernels/core/require.hpp"
#include "pipeline/runtime/processor.hpp"
#include "pipeline/training/block_reader.hpp"
#include "pipeline/training/recipe.hpp"
#include "pipeline/training/sampling.hpp"
#include "pipeline/training/validation.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using Change = std::function<void(TrainOptions&)>;

/// With so many trials some would win by luck, so a gain must exceed this many standard errors.
constexpr double kClearGain = 2;
/// Less context is also cheaper, and keeps small objects that no label may fall on. So it needs
/// less of a gain, where there are enough labels to tell the standard error.
constexpr double kGainForLessContext = 0.5;
constexpr std::size_t kEnoughLabels = 400;

struct Choice {
  std::vector<Change> changes;
  double least_gain = kClearGain;
};

Change spatial(const std::vector<std::size_t>& reaches, std::size_t score_reach) {
  return [=](TrainOptions& options) {
    options.reaches = reaches;
    options.score_reach = score_reach;
  };
}

Change components(std::size_t count) {
  return [=](TrainOptions& options) {
    options.discriminants = options.discriminants * count / options.components;
    options.components = count;
  };
}

Change classifier(const char* name) {
  return [=](TrainOptions& options) { options.classifier = name; };
}

Change vote(std::size_t region_pixels) {
  return [=](TrainOptions& options) { options.region_pixels = region_pixels; };
}

/// The choices, in the order that they are made.
std::vector<Choice> choices(const TrainOptions& given, std::size_t labels) {
  return {{{spatial({2, 8}, 0), spatial({1}, 0), spatial({}, 0)},
           labels >= kEnoughLabels ? kGainForLessContext : kClearGain},
          {{components(given.components)}},
          {{classifier("opf"), classifier("knn"), classifier("dann")}},
          {{vote(16), vote(64)}},
          {{[](TrainOptions& options) { options.embedding = "landmark-isomap"; }}}};
}

/// The first lines of a scene, to time each trial on.
struct SampleTile {
  TileFormat format;
  std::vector<std::byte> bytes;
  std::vector<hal::LineInfo> lines;

  SampleTile(hal::LineSensor& sensor, std::size_t tile_lines)
      : format{sensor.info().format, tile_lines, sensor.info().no_data, kBlockMargin},
        bytes(format.bytes_with_halo()),
        lines(format.lines_with_halo()) {
    const std::size_t line_bytes = format.line.line_bytes();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      sensor.read(std::span(bytes).subspan(i * line_bytes, line_bytes), lines[i],
                  std::chrono::seconds(1));
    }
  }
};

Request map_request() {
  Request request;
  request.fetch<Label>(channels::kLabels);
  return request;
}

class Tuner {
 public:
  Tuner(Executor& exec, std::span<const TrainingScene> scenes, std::size_t classes,
        const TuningBudget& budget)
      : exec_(exec),
        scenes_(scenes),
        budget_(budget),
        model_{common_bands(scenes), std::vector<LegendEntry>(classes), {}},
        tile_(*scenes.front().open(), budget.tile_lines) {}

  Tuning search(TrainOptions given) {
    trial_of(given);
    std::size_t best = trial_of(with_context_chain(given));
    const auto steps = choices(given, validations_.front().pixels);
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const TrainOptions start = trials_[best].options;
      for (const Change& change : steps[step].changes) {
        TrainOptions options = start;
        change(options);
        const std::size_t trial = trial_of(options);
        if (is_better(trial, best, steps[step].least_gain)) best = trial;
      }
      exec_.report_progress("tuning",
                            static_cast<double>(step + 1) / static_cast<double>(steps.size()));
    }
    if (is_better(0, best)) best = 0;
    // The cheaper tiers come dearest first, so the first that fits gives up least.
    for (const auto& [name, options] : tiers_of(with_context_chain(given))) {
      if (trials_[best].within_budget) break;
      if (const std::size_t trial = trial_of(options); is_better(trial, best)) best = trial;
    }
    kernels::require(trials_[best].within_budget, "none of the ", trials_.size(),
                     " chains tried fits the mission's memory, latency and line rate");
    return {trials_, best};
  }

 private:
  /// Over the budget, the search heads for whatever is cheaper.
  bool is_better(std::size_t trial, std::size_t best, double least_gain = kClearGain) const {
    if (!trials_[trial].within_budget || !trials_[best].within_budget)
      return load(trials_[trial]) < load(trials_[best]);
    return trials_[trial].accuracy - trials_[best].accuracy >
           least_gain * validations_[trial].error_against(validations_[best]);
  }

  /// The largest share of any budget.
  double load(const Trial& trial) const {
    const double memory = budget_.memory_bytes ? static_cast<double>(trial.memory_bytes) /
                                                     static_cast<double>(*budget_.memory_bytes)
                                               : 0;
    return std::max(memory, budget_.tile_seconds ? trial.tile_seconds / *budget_.tile_seconds : 0);
  }

  std::size_t trial_of(const TrainOptions& options) {
    const auto known = std::ranges::find(trials_, options, &Trial::options);
    if (known != trials_.end()) return known - trials_.begin();
    Training training(exec_, set_for(resolved(options)), resolved(options));
    add_feature_stages(training);
    const Validation& validation = validations_.emplace_back(validate(training));
    add_labelling_stages(training);
    model_.tiers = {{"trial", training.stages()}};

    Trial trial{options, validation.accuracy(), validation.error_against(validations_.front()),
                Processor::plan(exec_, model_, tile_.format, map_request()).memory.total_bytes(),
                time_tile()};
    trial.within_budget = load(trial) <= 1;
    trials_.push_back(trial);
    return trials_.size() - 1;
  }

  /// Sets differ only in their first stage; the seed gives them the same pixels and folds.
  const TrainingSet& set_for(const TrainOptions& options) {
    const std::pair<std::string, std::size_t> key(options.whitening, options.components);
    if (!sets_.contains(key)) {
      // Its blocks need the context chain's margins, whichever trial comes first.
      TrainOptions widest = with_context_chain(options);
      widest.components = options.components;
      sets_.emplace(key, sample_scenes(exec_, scenes_, model_.legend.size(), widest));
    }
    return sets_.at(key);
  }

  /// The second of two runs, since the first also warms up.
  double time_tile() {
    Processor processor(exec_, model_, tile_.format, map_request());
    std::chrono::duration<double> taken{};
    for (int run = 0; run < 2; ++run) {
      const auto start = std::chrono::steady_clock::now();
      processor.start(Tile::amid(tile_.format, tile_.lines, tile_.bytes, tile_.format.lines,
                                 tile_.format.halo_lines));
      processor.finish();
      taken = std::chrono::steady_clock::now() - start;
    }
    return taken.count();
  }

  Executor& exec_;
  std::span<const TrainingScene> scenes_;
  TuningBudget budget_;
  Model model_;
  SampleTile tile_;
  std::map<std::pair<std::string, std::size_t>, TrainingSet> sets_;
  std::vector<Trial> trials_;
  std::vector<Validation> validations_;
};

}  // namespace

Tuning tune(Executor& exec, std::span<const TrainingScene> scenes, std::size_t classes,
            const TrainOptions& options, const TuningBudget& budget) {
  kernels::require(options.clusters == 0,
                   "tuning needs labels to judge by, so it cannot be used with clusters");
  return Tuner(exec, scenes, classes, budget).search(options);
}

}  // namespace swathe::pipeline
