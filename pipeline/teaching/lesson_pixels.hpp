#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "pipeline/teaching/teach.hpp"
#include "pipeline/teaching/teachable_tier.hpp"
#include "pipeline/training/row_list.hpp"

namespace swathe::pipeline {

/// What each tier of a model makes of a lesson's pixels, and the folds in which they are held out.
class LessonPixels {
 public:
  /// Leaves out the pixels that have no data. The scene must outlive it.
  LessonPixels(SceneBlocks& scene, const Model& model, std::span<const TeachableTier> tiers,
               const Lesson& lesson);

  /// In the order of every list of rows or labels here.
  const std::vector<LabelledPixel>& all() const { return set_.labelled; }
  std::size_t without_data() const { return without_data_; }
  /// What the full tier calls each pixel now.
  const std::vector<Label>& old_answers() const { return old_answers_; }
  kernels::MatrixView<const float> features(std::size_t tier) const {
    return features_[tier].view();
  }
  /// In the full tier's described channel.
  kernels::MatrixView<const float> described_rows() const { return described_.view(); }

  /// Those that may be fitted to while a fold is held out, or else all of them.
  Samples samples(std::size_t tier, std::optional<unsigned> fold) const;
  kernels::Matrix<float> rated_rows(std::size_t tier, std::optional<unsigned> fold) const;

  /// For each of the tiers, how many of a fold's pixels it labels rightly in their surroundings.
  std::vector<std::size_t> count_right(std::span<const Tier> tiers, unsigned fold) const;

 private:
  void add_block(const SceneBlock& block, std::span<const std::uint32_t> pixels, const Model& model,
                 std::span<const TeachableTier> tiers);
  std::vector<std::int32_t> rows_outside(std::optional<unsigned> fold) const;

  SceneBlocks& scene_;
  TrainingSet set_;  ///< Its blocks have no components.
  std::size_t without_data_ = 0;
  std::vector<Label> old_answers_;
  std::vector<RowList> features_;
  std::vector<RowList> rated_;
  RowList described_;
};

}  // namespace swathe::pipeline
