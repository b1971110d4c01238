#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/core/executor.hpp"
#include "pipeline/model/model.hpp"

namespace swathe::pipeline {

/// Labelled rows of the features that a tier's first stage to use labels reads.
struct Samples {
  kernels::Matrix<float> rows;
  std::vector<kernels::Label> labels;
};

/// A tier, cut where its stages begin to use labels. Teaching leaves those before as they are.
class TeachableTier {
 public:
  /// False if its first stage or its classifier is a program's own, since only that program knows
  /// how it was fitted.
  static bool accepts(const Tier& tier);

  /// The tier must outlive it. Throws std::invalid_argument unless it is accepted.
  explicit TeachableTier(const Tier& tier);

  /// After the first stage, and up to the cut.
  std::span<const FittedStage> feature_stages() const;
  /// Those that the model was last fitted to.
  Samples samples() const;
  /// What its confidence is measured in. Empty if it has no such stage.
  std::string_view rated_channel() const;
  /// The channel that describes a pixel best, where distances are to mean something.
  std::string_view described_channel() const;

  /// The stages that lead from the features to a first label, fitted to these samples.
  std::vector<FittedStage> fit_classifier(kernels::Executor& exec, Samples samples,
                                          std::size_t classes) const;
  /// The whole tier, fitted to them. `rated_rows` are the new samples in the rated channel.
  Tier refit(kernels::Executor& exec, const Samples& samples, std::size_t classes,
             kernels::MatrixView<const float> rated_rows) const;

 private:
  bool is_embedded() const;

  const Tier* tier_;
  std::size_t cut_ = 0;
  std::size_t classifier_ = 0;
};

}  // namespace swathe::pipeline
