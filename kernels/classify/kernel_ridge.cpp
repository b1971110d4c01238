#include "kernels/classify/kernel_ridge.hpp"

#include "kernels/classify/kernel_ridge_backends.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

struct Workspace {
  MatrixView<float> centre_offsets;

  Workspace(BumpAllocator& allocator, std::size_t centres)
      : centre_offsets(allocator.take<float>(centres)) {}
};

}  // namespace

std::size_t kernel_ridge_scratch_bytes(const Executor& exec, const KernelRidgeView& model) {
  return workspace_bytes<Workspace>(model.centres.rows) +
         dispatch(exec, [&](auto on) { return ridge_scratch_bytes(on, exec, model); });
}

void score_classes(Executor& exec, const KernelRidgeView& model, MatrixView<const float> queries,
                   MatrixView<float> scores) {
  require(model.centres.size() > 0 && model.weights.size() > 0 &&
              model.weights.rows == model.centres.rows && model.biases.size() == model.weights.cols,
          "the model needs a weight for each centre and class, and a bias for each class");
  require(queries.cols == model.centres.cols, "the queries have ", queries.cols,
          " features, and the centres ", model.centres.cols);
  require(scores.rows == queries.rows && scores.cols == model.weights.cols,
          "the output needs a score for each query and class");
  const Borrowed<Workspace> work(exec.scratch(), model.centres.rows);
  const RidgeJob job{model.centres,
                     model.weights,
                     model.biases.data(),
                     model.gamma * kLog2OfE,
                     work->centre_offsets.data,
                     queries,
                     scores};
  for_each(exec, model.centres.rows, CentreOffsetStep{job});
  dispatch(exec, [&](auto on) { score_classes(on, exec, job); });
}

}  // namespace swathe::kernels
