#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/executor.hpp"
#include "kernels/spectral/statistics.hpp"
#include "pipeline/fitted_stage.hpp"
#include "pipeline/tile.hpp"
#include "pipeline/train_options.hpp"

namespace swathe::pipeline {

/// What is kept of the training scenes. Spectra are as `prepare` unpacks them.
struct TrainingSet {
  kernels::BandStatistics statistics;  ///< Over every pixel with data.
  kernels::Matrix<float> scene;        ///< An even sample of those pixels.
  kernels::Matrix<float> labelled;
  std::vector<Label> labels;
  std::size_t classes = 0;  ///< In the legend.
};

/// One tier while it is being fitted, as its next stage sees it. Features come from running the
/// earlier stages themselves, so that training and flight cannot differ.
class Training {
 public:
  Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options);

  kernels::Executor& exec() const { return exec_; }
  const TrainOptions& options() const { return options_; }
  const kernels::BandStatistics& statistics() const { return set_.statistics; }
  const std::vector<Label>& labels() const { return set_.labels; }

  /// The latest embedding of the pixels, or their components before there is one.
  kernels::Matrix<float> scene_features() const { return features_of(set_.scene); }
  kernels::Matrix<float> labelled_features() const { return features_of(set_.labelled); }

  /// An earlier stage. Throws std::invalid_argument if there is none of that name.
  const FittedStage& fitted(std::string_view name) const;
  const std::vector<FittedStage>& stages() const { return stages_; }

  /// Fits the stage registered under `name`, and appends it.
  void add_stage(const std::string& name);

 private:
  kernels::Matrix<float> features_of(const kernels::Matrix<float>& spectra) const;

  kernels::Executor& exec_;
  const TrainingSet& set_;
  TrainOptions options_;
  std::vector<FittedStage> stages_;
};

}  // namespace swathe::pipeline
