#include <algorithm>
#include <numeric>

#include "kernels/classify/dann.hpp"
#include "kernels/classify/knn_vote.hpp"
#include "kernels/classify/opf.hpp"
#include "pipeline/stages/classes.hpp"
#include "pipeline/stages/tables.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::MatrixView;
using kernels::require;

void keep_labelled_samples(const Training& training, FittedStage& fitted) {
  fitted.arrays = {{"samples", training.labelled_features()},
                   {"labels", column(training.labels())}};
}

/// What every classifier keeps, reads and writes.
struct Classifier {
  Classifier(Planner& plan, const FittedStage& fitted)
      : features(plan.read<float>(channels::kFeatures)),
        samples(plan.load(fitted.array("samples", FittedStage::kAny, features.shape().cols))),
        sample_labels(load_labels(plan, fitted.array<Label>("labels", samples.rows, 1))),
        labels(plan.write<Label>(channels::kLabels, features.shape().with_cols(1))),
        queries(plan.rows(features.shape())) {
    plan.work_pixelwise();
  }

  Input<float> features;
  MatrixView<const float> samples;
  std::span<const Label> sample_labels;
  Output<Label> labels;
  std::size_t queries;
};

class Opf : Classifier {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    const kernels::OpfModel forest =
        fit_opf(training.exec(), training.labelled_features(), training.labels());
    fitted.arrays = {{"samples", forest.samples},
                     {"labels", column(forest.labels)},
                     {"squared_costs", column(forest.squared_costs)}};
  }

  Opf(Planner& plan, const FittedStage& fitted)
      : Classifier(plan, fitted),
        squared_costs_(plan.load(fitted.array("squared_costs", samples.rows, 1))) {
    require(std::ranges::is_sorted(fitted.array("squared_costs").flat()),
            "its costs are not in order");
    plan.need_scratch(opf_scratch_bytes(plan.exec(), samples.rows, queries, samples.cols));
  }

  void run(Executor& exec, TileView tile) const {
    classify_opf(exec, {samples, squared_costs_.flat(), sample_labels}, tile[features],
                 tile[labels].flat());
  }

 private:
  MatrixView<const float> squared_costs_;
};

class Dann : Classifier {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    const TrainOptions& options = training.options();
    keep_labelled_samples(training, fitted);
    fitted.settings = {{"neighborhood", static_cast<double>(options.neighborhood)},
                       {"voters", static_cast<double>(options.voters)},
                       {"epsilon", options.epsilon}};
  }

  Dann(Planner& plan, const FittedStage& fitted)
      : Classifier(plan, fitted),
        params_{fitted.count("neighborhood"), fitted.count("voters"),
                static_cast<float>(fitted.setting("epsilon"))} {
    plan.need_scratch(
        dann_scratch_bytes(plan.exec(), {samples.rows, queries, samples.cols}, params_));
  }

  void run(Executor& exec, TileView tile) const {
    classify_dann(exec, samples, sample_labels, tile[features], params_, tile[labels].flat());
  }

 private:
  kernels::DannParams params_;
};

class Knn : Classifier {
 public:
  static void fit(const Training& training, FittedStage& fitted) {
    keep_labelled_samples(training, fitted);
    fitted.settings = {{"voters", static_cast<double>(training.options().voters)}};
  }

  Knn(Planner& plan, const FittedStage& fitted)
      : Classifier(plan, fitted), voters_(fitted.count("voters", kernels::kMostVoters)) {
    plan.need_scratch(
        knn_vote_scratch_bytes(plan.exec(), {samples.rows, queries, samples.cols, voters_}));
  }

  void run(Executor& exec, TileView tile) const {
    classify_knn(exec, samples, sample_labels, tile[features], voters_, tile[labels].flat());
  }

 private:
  std::size_t voters_;
};

/// Without labels, each class is a code of a vector quantiser, and a pixel takes the nearest.
void fit_clusters(const Training& training, FittedStage& fitted) {
  std::vector<Label> labels(training.set().clusters.rows());
  std::iota(labels.begin(), labels.end(), 1);
  fitted.settings = {{"voters", 1}};
  fitted.arrays = {{"samples", training.set().clusters}, {"labels", column(labels)}};
}

}  // namespace

StageTypes classifier_stages() {
  return {{"opf", StageType::of<Opf>()},
          {"dann", StageType::of<Dann>()},
          {"knn", StageType::of<Knn>()},
          {"clusters", {StageType::of<Knn>().plan, fit_clusters}}};
}

}  // namespace swathe::pipeline
