#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "firmware/wire/lesson.hpp"
#include "pipeline/teaching/scene_blocks.hpp"

namespace swathe::pipeline {

using firmware::Lesson;

struct Teaching {
  Model model;
  std::size_t labels_used = 0;
  std::string old_samples = {};  ///< The name of the Blend that scored best.
  /// From 0 to 1, of the full tier on the new labels. After teaching, each was held out in turn.
  double accuracy_before = 0;
  double accuracy_after = 0;
  double changed_share = 0;  ///< Of the scene's pixels, those that get another label.
  double covered_share = 0;  ///< Of the scene's pixels, those of a kind that has a new label.
  std::vector<std::string> warnings = {};
};

/// Fits every tier's classifier anew, from the samples in the model and the new labels. All before
/// the classifier stays, the preview's codebook too. Throws std::invalid_argument for labels that
/// lie outside the scene, contradict each other, or, without `force`, would likely harm the map. Of
/// too many labels it takes a seeded choice that thins only the largest classes.
Teaching teach(SceneBlocks& scene, const Model& model, const Lesson& lesson, bool force = false);

/// Such as "88%".
std::string percent_text(double share);

std::vector<std::string> class_names(const Model& model);

/// False if a tier's classifier is a program's own.
bool can_be_taught(const Model& model);

/// The most that `teach` or `suggest` holds on one CPU thread, the taught model included.
std::size_t teaching_bytes(const Model& model, const hal::LineFormat& format);

}  // namespace swathe::pipeline
