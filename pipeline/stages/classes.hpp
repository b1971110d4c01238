#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/runtime/stage_type.hpp"

namespace swathe::pipeline {

/// The classes that have samples, numbered from 0 without gaps.
struct NumberedClasses {
  std::vector<Label> labels;             ///< Of each class, ascending.
  std::vector<std::int32_t> of_samples;  ///< Each sample's class.

  explicit NumberedClasses(const std::vector<Label>& sample_labels) : labels(sample_labels) {
    std::ranges::sort(labels);
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    for (const Label label : sample_labels) {
      of_samples.push_back(
          static_cast<std::int32_t>(std::ranges::lower_bound(labels, label) - labels.begin()));
    }
  }
};

/// Loads a column of labels that a stage may give. Throws if the legend lacks one.
inline std::span<const Label> load_labels(Planner& plan, kernels::MatrixView<const Label> labels) {
  for (const Label label : labels.flat()) {
    kernels::require(label >= 1 && label <= plan.classes(), "it gives the label ", label,
                     ", which the legend lacks");
  }
  return plan.load(labels).flat();
}

}  // namespace swathe::pipeline
