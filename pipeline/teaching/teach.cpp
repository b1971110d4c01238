#include "pipeline/teaching/teach.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "kernels/neighbors/knn.hpp"
#include "kernels/segment/rhseg.hpp"
#include "pipeline/teaching/blend.hpp"
#include "pipeline/teaching/lesson_pixels.hpp"
#include "pipeline/training/block_reader.hpp"
#include "pipeline/training/codebook.hpp"
#include "pipeline/training/folds.hpp"

namespace swathe::pipeline {
namespace {

using kernels::join_text;
using kernels::Matrix;

/// The scene is cut into so many kinds of pixel, to see how much of it the labels stand for.
constexpr std::size_t kKindsOfPixel = 32;
constexpr double kLeastCoveredShare = 0.5;
constexpr double kLeastUsefulAccuracy = 0.5;
/// Of the labels of known classes, at least this share must confirm the map.
constexpr double kLeastConfirmedShare = 0.04;

double share_of(std::size_t part, std::size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

class Teacher {
 public:
  Teacher(SceneBlocks& scene, const Model& model, const Lesson& lesson, bool force)
      : scene_(scene),
        model_(model),
        lesson_(lesson),
        force_(force),
        classes_(model.legend.size() + lesson.new_classes.size()),
        tiers_(model.tiers.begin(), model.tiers.end()),
        pixels_(scene, model, tiers_, lesson) {}

  Teaching teach() {
    Teaching result{{model_.bands, model_.legend, {}}, pixels_.all().size()};
    result.accuracy_before = share_of(judge_old_answers(), result.labels_used);
    const Blend& blend = choose_blend();
    result.old_samples = blend.name;

    std::vector<std::size_t> right(tiers_.size());
    for (unsigned fold = 0; fold < kFolds; ++fold) {
      if (std::ranges::count(pixels_.all(), fold, &LabelledPixel::fold) == 0) continue;
      std::ranges::transform(right, pixels_.count_right(refit(blend, fold), fold), right.begin(),
                             std::plus());
    }
    Model& taught = result.model;
    for (const auto& [name, rgb] : lesson_.new_classes) taught.legend.push_back({name, rgb});
    taught.tiers = refit(blend, std::nullopt);
    for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
      taught.tiers[tier].accuracy = share_of(right[tier], result.labels_used);
      taught.tiers[tier].held_out_pixels = result.labels_used;
    }
    require_flyable(taught);
    result.accuracy_after = taught.tiers.front().accuracy;
    survey_scene(result);
    add_warnings(result);
    return result;
  }

 private:
  /// Returns how many are right. Labels that were picked for being wrong show only where classes
  /// meet. They move the borders between all classes, and no held-out label would show the harm.
  std::size_t judge_old_answers() const {
    std::size_t known = 0;
    std::size_t right = 0;
    for (std::size_t i = 0; i < pixels_.all().size(); ++i) {
      known +=
          pixels_.all()[i].label <= model_.legend.size() && pixels_.old_answers()[i] != kUnknown
              ? 1
              : 0;
      right += pixels_.all()[i].label == pixels_.old_answers()[i] ? 1 : 0;
    }
    kernels::require(
        force_ || known == 0 || share_of(right, known) >= kLeastConfirmedShare,
        "the map agrees with ", right, " of these ", known,
        " labels. Teaching only corrections can make the rest of the map worse, so add pixels that "
        "it has right, as `suggest` gives. If the map is wrong everywhere, use --force");
    return right;
  }

  /// For each new label, whether the full tier's classifier gets it right while it is held out.
  std::vector<int> held_out_hits(const Samples& old, const Blend& blend) const {
    const kernels::MatrixView<const float> rows = pixels_.features(0);
    std::vector<int> hits(rows.rows);
    for (unsigned fold = 0; fold < kFolds; ++fold) {
      if (std::ranges::count(pixels_.all(), fold, &LabelledPixel::fold) == 0) continue;
      const std::vector<FittedStage> classifier = tiers_[0].fit_classifier(
          scene_.exec(), blended(old, pixels_.samples(0, fold), blend), classes_);
      BlockChain chain(scene_.exec(), classifier, {1, rows.rows, rows.cols, classes_});
      chain.run(rows, 1);
      const Matrix<Label> answers = chain.download<Label>(channels::kLabels);
      for (std::size_t i = 0; i < hits.size(); ++i) {
        const LabelledPixel& pixel = pixels_.all()[i];
        if (pixel.fold == fold) hits[i] = answers(i, 0) == pixel.label ? 1 : 0;
      }
      scene_.exec().report_progress("teaching", static_cast<double>(fold + 1) / kFolds);
    }
    return hits;
  }

  /// A later blend must gain more than the standard error, which is the root of the number of
  /// labels on which the two differ.
  const Blend& choose_blend() const {
    const Samples old = tiers_[0].samples();
    const Blend* best = &kBlends.front();
    std::vector<int> best_hits = held_out_hits(old, *best);
    for (const Blend& blend : std::span(kBlends).subspan(1)) {
      std::vector<int> hits = held_out_hits(old, blend);
      int gain = 0;
      int differing = 0;
      for (std::size_t i = 0; i < hits.size(); ++i) {
        gain += hits[i] - best_hits[i];
        differing += hits[i] != best_hits[i] ? 1 : 0;
      }
      if (gain <= std::sqrt(differing)) continue;
      best = &blend;
      best_hits = std::move(hits);
    }
    return *best;
  }

  std::vector<Tier> refit(const Blend& blend, std::optional<unsigned> fold) const {
    std::vector<Tier> fitted;
    for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
      const Samples samples = blended(tiers_[tier].samples(), pixels_.samples(tier, fold), blend);
      fitted.push_back(
          tiers_[tier].refit(scene_.exec(), samples, classes_, pixels_.rated_rows(tier, fold)));
      scene_.exec().report_progress("fitting tiers", share_of(tier + 1, tiers_.size()));
    }
    return fitted;
  }

  void survey_scene(Teaching& result) const {
    RowList rows;
    std::size_t changed = 0;
    scene_.read_sample({}, [&](const SceneBlock& block, std::span<const std::uint32_t> pixels) {
      // One chain at a time, since each holds a block's channels.
      const auto rows_of = [&]<class T>(std::span<const FittedStage> stages, std::string_view name,
                                        T /*type*/) {
        BlockChain chain = scene_.chain_of(stages, classes_);
        chain.run(block);
        return chain.rows_of<T>(name, pixels);
      };
      const auto labels_by = [&](const Model& model) {
        return rows_of(std::span(model.tiers.front().stages).subspan(1), channels::kLabels,
                       Label{});
      };
      const Matrix<Label> before = labels_by(model_);
      const Matrix<Label> after = labels_by(result.model);
      for (std::size_t i = 0; i < pixels.size(); ++i)
        changed += before(i, 0) != after(i, 0) ? 1 : 0;
      rows.add(rows_of(tiers_[0].feature_stages(), tiers_[0].described_channel(), float{}));
    });
    if (rows.view().rows == 0) return;
    result.changed_share = share_of(changed, rows.view().rows);

    const Matrix<float> kinds = fit_codebook(scene_.exec(), rows.view(), kKindsOfPixel);
    const auto kinds_of = [&](kernels::MatrixView<const float> some) {
      return nearest_neighbors(scene_.exec(), kinds, some, 1).indices;
    };
    const Matrix<std::int32_t> of_labels = kinds_of(pixels_.described_rows());
    const std::set<std::int32_t> labelled(of_labels.flat().begin(), of_labels.flat().end());
    const Matrix<std::int32_t> of_scene = kinds_of(rows.view());
    const auto covered = std::ranges::count_if(
        of_scene.flat(), [&](std::int32_t kind) { return labelled.contains(kind); });
    result.covered_share = share_of(covered, of_scene.rows());
  }

  void add_warnings(Teaching& result) const {
    if (pixels_.without_data() > 0) {
      result.warnings.push_back(join_text(
          pixels_.without_data(), " of the labelled pixels have no data, and are left out"));
    }
    if (result.covered_share < kLeastCoveredShare) {
      result.warnings.push_back(join_text(
          "the labels cover too little of the scene to judge by: only ",
          percent_text(result.covered_share),
          " of it resembles a labelled pixel. `suggest` gives pixels that cover all of it"));
    }
    if (result.accuracy_after < result.accuracy_before) {
      result.warnings.push_back(
          join_text("the held-out labels score ", percent_text(result.accuracy_after),
                    " after teaching, and ", percent_text(result.accuracy_before), " before it"));
    } else if (result.accuracy_after < kLeastUsefulAccuracy) {
      result.warnings.push_back(
          join_text("the held-out labels score only ", percent_text(result.accuracy_after),
                    "; check that each class is beside its own pixel, or label more pixels"));
    }
  }

  SceneBlocks& scene_;
  const Model& model_;
  const Lesson& lesson_;
  bool force_;
  std::size_t classes_;
  std::vector<TeachableTier> tiers_;
  LessonPixels pixels_;
};

}  // namespace

std::string percent_text(double share) {
  return join_text(std::lround(100 * share), "%");
}

Teaching teach(SceneBlocks& scene, const Model& model, const Lesson& lesson, bool force) {
  kernels::require(!lesson.marks.empty(), "there is no labelled pixel to teach");
  return Teacher(scene, model, lesson, force).teach();
}

std::vector<std::string> class_names(const Model& model) {
  std::vector<std::string> names(model.legend.size());
  std::ranges::transform(model.legend, names.begin(), &LegendEntry::name);
  return names;
}

bool can_be_taught(const Model& model) {
  return std::ranges::all_of(model.tiers, TeachableTier::accepts);
}

std::size_t teaching_bytes(const Model& model, const hal::LineFormat& format) {
  constexpr std::size_t kSmallThingsBytes = std::size_t{4} << 20U;
  const kernels::Executor exec({.backend = kernels::Backend::cpu, .threads = 1});
  const std::size_t components = model.tiers.front().stages.front().array("weights").cols;
  Request request;
  request.fetch<Label>(channels::kLabels);
  std::size_t model_bytes = 0;
  std::size_t chain_bytes = 0;
  std::size_t width = components;
  std::size_t centres = 0;
  for (const Tier& tier : model.tiers) {
    for (const FittedStage& stage : tier.stages) {
      model_bytes += stage.array_bytes();
      width = std::max(
          {width, stage.optional_array("samples").cols, stage.optional_array("anchors").cols});
      if (stage.name == "kernel-ridge") centres = std::max(centres, stage.count("centres"));
    }
    const auto stages = behind_identity(std::span(tier.stages).subspan(1), components);
    const StageChain chain(exec, stages,
                           {kernels::kBlockSide, kernels::kBlockSide + 2 * kBlockMargin, components,
                            model.legend.size()},
                           request);
    chain_bytes = std::max(chain_bytes, chain.output_bytes() + chain.scratch_bytes());
  }
  const std::size_t row_bytes = width * sizeof(float);
  const std::size_t lesson_bytes = Lesson::kMostMarks * row_bytes * model.tiers.size();
  // A channel is copied out of a chain, and clustering copies the sample and searches it.
  return SceneBlocks::memory_bytes(model, format) + 2 * chain_bytes +
         4 * SceneBlocks::kMostSampledPixels * row_bytes + 2 * centres * centres * sizeof(double) +
         2 * (model_bytes + 2 * lesson_bytes) + kSmallThingsBytes;
}

}  // namespace swathe::pipeline
