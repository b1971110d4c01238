#include <algorithm>
#include <numeric>

#include "kernels/classify/dann.hpp"
#include "kernels/classify/knn_vote.hpp"
#include "kernels/classify/opf.hpp"
#include "pipeline/stages/built_in.hpp"

namespace swathe::pipeline {
namespace {

using kernels::Executor;
using kernels::require;

FittedStage labelled_samples(const Training& training) {
  return {
      .name = {},
      .arrays = {{"samples", training.labelled_features()}, {"labels", column(training.labels())}}};
}

/// Checks what every classifier keeps, and returns the number of samples.
std::size_t declare_samples(const FittedStage& fitted, TileLayout& layout) {
  require(layout.components > 0 && !layout.has_labels,
          "it must be the one classifier, after prepare");
  const std::size_t samples = fitted.array("samples", FittedStage::kAny, layout.features()).rows;
  for (const Label label : fitted.array<Label>("labels", samples, 1).flat()) {
    require(label >= 1 && label <= layout.classes, "it gives the label ", label,
            ", which the legend lacks");
  }
  layout.reserve_labels();
  return samples;
}

class Opf final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const kernels::OpfModel forest =
        fit_opf(training.exec(), training.labelled_features(), training.labels());
    return {.name = {},
            .arrays = {{"samples", forest.samples},
                       {"labels", column(forest.labels)},
                       {"squared_costs", column(forest.squared_costs)}}};
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    const std::size_t samples = declare_samples(fitted, layout);
    require(std::ranges::is_sorted(fitted.array("squared_costs", samples, 1).flat()),
            "its costs are not in order");
    return opf_scratch_bytes(exec, samples, layout.rows, layout.features());
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    classify_opf(exec,
                 {stage.array("samples"), stage.array("squared_costs").flat(),
                  stage.array<Label>("labels").flat()},
                 tile.features, tile.take_labels());
  }
};

class Dann final : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    const TrainOptions& options = training.options();
    FittedStage fitted = labelled_samples(training);
    fitted.settings = {{"neighborhood", static_cast<double>(options.neighborhood)},
                       {"voters", static_cast<double>(options.voters)},
                       {"epsilon", options.epsilon}};
    return fitted;
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    const std::size_t samples = declare_samples(fitted, layout);
    return dann_scratch_bytes(exec, {samples, layout.rows, layout.features()}, params(fitted));
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    classify_dann(exec, stage.array("samples"), stage.array<Label>("labels").flat(), tile.features,
                  params(stage.fitted()), tile.take_labels());
  }

 private:
  static kernels::DannParams params(const FittedStage& fitted) {
    return {fitted.count("neighborhood"), fitted.count("voters"),
            static_cast<float>(fitted.setting("epsilon"))};
  }
};

class Knn : public Stage {
 public:
  FittedStage fit(const Training& training) const override {
    FittedStage fitted = labelled_samples(training);
    fitted.settings = {{"voters", static_cast<double>(training.options().voters)}};
    return fitted;
  }

  std::size_t declare(const Executor& exec, const FittedStage& fitted,
                      TileLayout& layout) const override {
    const std::size_t samples = declare_samples(fitted, layout);
    return knn_vote_scratch_bytes(exec, {samples, layout.rows, layout.features(),
                                         fitted.count("voters", kernels::kMostVoters)});
  }

  void run(Executor& exec, const LoadedStage& stage, TileData& tile) const override {
    classify_knn(exec, stage.array("samples"), stage.array<Label>("labels").flat(), tile.features,
                 stage.fitted().count("voters"), tile.take_labels());
  }
};

/// Without labels, each class is a code of a vector quantiser, and a pixel takes the nearest.
class Clusters final : public Knn {
 public:
  FittedStage fit(const Training& training) const override {
    std::vector<Label> labels(training.set().clusters.rows());
    std::iota(labels.begin(), labels.end(), 1);
    return {
        {}, {{"voters", 1}}, {{"samples", training.set().clusters}, {"labels", column(labels)}}};
  }
};

}  // namespace

void add_classifier_stages(StageTable& table) {
  table["opf"] = std::make_unique<Opf>();
  table["dann"] = std::make_unique<Dann>();
  table["clusters"] = std::make_unique<Clusters>();
  table["knn"] = std::make_unique<Knn>();
}

}  // namespace swathe::pipeline
