#pragma once

#include <map>
#include <vector>

#include "kernels/classify/knn_vote.hpp"
#include "pipeline/runtime/stage_type.hpp"
#include "pipeline/training/training.hpp"

namespace survey {

using namespace swathe;
using kernels::Label;

/// Learns each class's mean from the labelled pixels, as the earlier stages leave them.
inline void fit_class_means(const pipeline::Training& training, pipeline::FittedStage& fitted) {
  const kernels::Matrix<float> features = training.labelled_features();
  const std::vector<Label> labels = training.labels();
  std::map<Label, std::vector<std::size_t>> members;
  for (std::size_t row = 0; row < labels.size(); ++row) members[labels[row]].push_back(row);

  kernels::Matrix<float> means(members.size(), features.cols());
  std::vector<Label> classes;
  for (const auto& [label, rows] : members) {
    for (std::size_t col = 0; col < features.cols(); ++col) {
      float sum = 0;
      for (const std::size_t row : rows) sum += features(row, col);
      means(classes.size(), col) = sum / static_cast<float>(rows.size());
    }
    classes.push_back(label);
  }
  fitted.arrays = {{"means", means}, {"classes", pipeline::column(classes)}};
}

/// A classifier that gives each pixel the class whose mean is nearest. It works through a
/// primitive, and so runs on either back end.
class NearestMean {
 public:
  static void fit(const pipeline::Training& training, pipeline::FittedStage& fitted) {
    fit_class_means(training, fitted);
  }

  NearestMean(pipeline::Planner& plan, const pipeline::FittedStage& fitted)
      : features_(plan.read<float>("features")),
        labels_(plan.write<Label>("labels", features_.shape().with_cols(1))),
        means_(
            plan.load(fitted.array("means", pipeline::FittedStage::kAny, features_.shape().cols))),
        classes_(plan.load(fitted.array<Label>("classes", means_.rows, 1))) {
    for (const Label label : fitted.array<Label>("classes").flat())
      kernels::require(label >= 1 && label <= plan.classes(), "the legend lacks class ", label);
    plan.need_scratch(knn_vote_scratch_bytes(
        plan.exec(), {means_.rows, plan.rows(features_.shape()), means_.cols, 1}));
  }

  void run(kernels::Executor& exec, pipeline::TileView tile) const {
    classify_knn(exec, means_, classes_.flat(), tile[features_], 1, tile[labels_].flat());
  }

 private:
  pipeline::Input<float> features_;
  pipeline::Output<Label> labels_;
  kernels::MatrixView<const float> means_;
  kernels::MatrixView<const Label> classes_;
};

}  // namespace survey
