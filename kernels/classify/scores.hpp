#pragma once

#include <span>

#include "kernels/core/executor.hpp"

/// Between labels and class scores, as primitives without scratch. Column i of the scores is for
/// the label `classes[i]`.
namespace swathe::kernels {

/// Gives each row the class with its highest score, the first of equals. Where the scores are
/// followed by as many means of them, it goes by the mean plus half the score.
void pick_classes(Executor& exec, MatrixView<const float> scores, std::span<const Label> classes,
                  std::span<Label> labels);

/// A score of 1 for each row's own label, and 0 for the others.
void score_labels(Executor& exec, std::span<const Label> labels, std::span<const Label> classes,
                  MatrixView<float> scores);

}  // namespace swathe::kernels
