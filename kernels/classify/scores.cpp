#include "kernels/classify/scores.hpp"

#include "kernels/classify/scores_steps.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {

void pick_classes(Executor& exec, MatrixView<const float> scores, std::span<const Label> classes,
                  std::span<Label> labels) {
  require(!classes.empty() && labels.size() == scores.rows &&
              (scores.cols == classes.size() || scores.cols == 2 * classes.size()),
          "each label needs a score for every class");
  for_each(
      exec, labels.size(),
      PickClassStep{scores, classes.data(), static_cast<unsigned>(classes.size()), labels.data()});
}

void score_labels(Executor& exec, std::span<const Label> labels, std::span<const Label> classes,
                  MatrixView<float> scores) {
  require(labels.size() == scores.rows && scores.cols == classes.size(),
          "each label needs a score for every class");
  for_each(exec, labels.size(), ScoreLabelStep{labels.data(), classes.data(), scores});
}

}  // namespace swathe::kernels
