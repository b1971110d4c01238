#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/core/executor.hpp"
#include "pipeline/training/train_options.hpp"
#include "pipeline/training/training_set.hpp"

namespace swathe::pipeline {

/// One tier while it is being fitted, as its next stage sees it. What it shows comes from running
/// the earlier stages themselves, so that training and flight cannot differ. A copy goes on alone.
class Training {
 public:
  /// Starts with the set's first stage. The set must outlive it.
  Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options);

  /// For fitting anew the stages that use labels, on features that were kept. It has no scene rows.
  Training(kernels::Executor& exec, const TrainingSet& set, TrainOptions options,
           kernels::Matrix<float> labelled_rows);

  kernels::Executor& exec() const { return *exec_; }
  const TrainingSet& set() const { return *set_; }
  const TrainOptions& options() const { return options_; }

  /// An even sample of the scenes' pixels, and the labelled ones, after the spatial stages.
  const kernels::Matrix<float>& scene_rows() const { return scene_rows_; }
  const kernels::Matrix<float>& labelled_rows() const { return labelled_rows_; }
  /// The labelled pixels as the first stage gave them.
  kernels::Matrix<float> labelled_components() const;
  /// What a classifier would read of the labelled rows.
  kernels::Matrix<float> labelled_features() const;
  const std::vector<LabelledPixel>& samples() const { return samples_; }
  std::vector<Label> labels() const;

  /// An earlier stage. Throws std::invalid_argument if there is none of that name.
  const FittedStage& fitted(std::string_view name) const;
  const std::vector<FittedStage>& stages() const { return stages_; }

  void set_options(TrainOptions options) { options_ = std::move(options); }

  /// Fits the stage registered under `name`, and appends it.
  void add_stage(const std::string& name);

  /// Takes the rows anew, through the stages so far. Those that follow, up to the classifier, must
  /// treat each row alone.
  void gather_rows();

  /// Forgets the labelled pixels that a round of validation must not train on, and thins
  /// the rest evenly to at most 8,192, since a fit costs the square of their number.
  void hold_out(unsigned fold);

 private:
  kernels::Executor* exec_;
  const TrainingSet* set_;
  TrainOptions options_;
  std::vector<FittedStage> stages_;
  std::size_t gathered_stages_ = 0;
  std::vector<LabelledPixel> samples_;
  kernels::Matrix<float> scene_rows_;
  kernels::Matrix<float> labelled_rows_;
};

}  // namespace swathe::pipeline
