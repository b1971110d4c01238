#include "kernels/classify/knn_vote.hpp"

#include <algorithm>

#include "kernels/classify/knn_vote_backends.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

struct Workspace {
  Workspace(BumpAllocator& allocator, KnnShape batch)
      : voters(allocator.take<std::int32_t>(batch.queries, batch.k)),
        squared_distances(allocator.take<float>(batch.queries, batch.k)) {}

  MatrixView<std::int32_t> voters;
  MatrixView<float> squared_distances;
};

KnnShape batch_shape(KnnShape shape) {
  require(shape.references > 0, "there are no training samples");
  require(shape.k >= 1 && shape.k <= kMostVoters, "k is ", shape.k, "; it must be from 1 to ",
          kMostVoters);
  shape.queries = std::min(shape.queries, kQueryBatch);
  shape.k = std::min(shape.k, shape.references);
  return shape;
}

}  // namespace

void require_matching(MatrixView<const float> samples, std::span<const Label> labels,
                      MatrixView<const float> queries, std::size_t outputs) {
  require(labels.size() == samples.rows, "there are ", labels.size(), " labels for ", samples.rows,
          " training samples");
  require(queries.cols == samples.cols, "the queries have ", queries.cols,
          " features, but the training samples have ", samples.cols);
  require(outputs == queries.rows, "there is room for ", outputs, " labels, but there are ",
          queries.rows, " queries");
}

std::vector<Label> predict_from_host(Executor& exec, std::string_view task,
                                     MatrixView<const float> samples, std::span<const Label> labels,
                                     MatrixView<const float> queries, std::size_t scratch_bytes,
                                     const Predict& predict) {
  require_matching(samples, labels, queries, queries.rows);
  require_usable(samples);
  for (const Label label : labels) {
    require(label != kNoData && label != kUnknown, "a training label is ", label,
            "; labels must be from 1 to ", kUnknown - 1);
  }
  if (queries.rows == 0) return {};
  require_usable(queries);

  const std::size_t batch = std::min(queries.rows, kQueryBatch);
  const std::size_t copies = exec.on_gpu() ? samples.size() + batch * queries.cols : 0;
  exec.require_memory(scratch_bytes + copies * sizeof(float) + queries.rows * sizeof(Label), task,
                      "use fewer training samples or features");
  const auto shared_samples = exec.share(samples);
  const auto shared_labels = exec.share(labels);
  const auto predicted = exec.allocate<Label>(queries.rows);
  for (std::size_t first = 0; first < queries.rows; first += batch) {
    const std::size_t count = std::min(batch, queries.rows - first);
    const auto shared_queries = exec.share(queries.slice(first, count));
    predict(shared_samples.view(), shared_labels.flat(), shared_queries.view(),
            predicted.flat().subspan(first, count));
    exec.wait();
    exec.report_progress(task, static_cast<double>(first + count) / queries.rows);
  }
  return exec.download(predicted.flat());
}

std::size_t knn_vote_scratch_bytes(const Executor& exec, KnnShape shape) {
  const KnnShape batch = batch_shape(shape);
  return workspace_bytes<Workspace>(batch) + knn_scratch_bytes(exec, batch);
}

void classify_knn(Executor& exec, MatrixView<const float> samples, std::span<const Label> labels,
                  MatrixView<const float> queries, std::size_t k, std::span<Label> out) {
  require_matching(samples, labels, queries, out.size());
  const KnnShape batch = batch_shape({samples.rows, queries.rows, samples.cols, k});
  const Borrowed<Workspace> work(exec.scratch(), batch);
  for (std::size_t first = 0; first < queries.rows; first += batch.queries) {
    const std::size_t count = std::min(batch.queries, queries.rows - first);
    const MatrixView<std::int32_t> voters = work->voters.slice(0, count);
    find_neighbors(exec, samples, queries.slice(first, count),
                   {voters, work->squared_distances.slice(0, count)});
    dispatch(exec, [&](auto on) { count_votes(on, exec, voters, labels.data(), &out[first]); });
  }
}

std::vector<Label> classify_knn(Executor& exec, MatrixView<const float> samples,
                                std::span<const Label> labels, MatrixView<const float> queries,
                                std::size_t k) {
  const std::size_t scratch_bytes =
      knn_vote_scratch_bytes(exec, {samples.rows, queries.rows, samples.cols, k});
  if (k > samples.rows) {
    exec.warn(join_text("k is ", k, ", but there are only ", samples.rows,
                        " training samples; all of them vote"));
  }
  return predict_from_host(exec, "kNN classification", samples, labels, queries, scratch_bytes,
                           [&](auto references, auto classes, auto batch, auto out) {
                             classify_knn(exec, references, classes, batch, k, out);
                           });
}

}  // namespace swathe::kernels
