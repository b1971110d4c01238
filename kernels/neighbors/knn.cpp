#include "kernels/neighbors/knn.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "kernels/core/parallel.hpp"
#include "kernels/core/require.hpp"
#include "kernels/neighbors/knn_backends.hpp"

namespace swathe::kernels {
namespace {

/// Keeps the product's relative error far below 1, which its bounds rely on.
constexpr std::size_t kMostFeatures = 65536;
constexpr std::size_t kMostReferences = std::numeric_limits<std::int32_t>::max() / 2;

/// A job reports progress after this many queries.
constexpr std::size_t kQueriesPerStep = 32768;

bool all_usable(MatrixView<const float> samples) {
  // Without an early exit, it vectorises.
  unsigned unusable = 0;
  for (const float value : samples.flat()) unusable |= is_usable(value) ? 0 : 1;
  return unusable == 0;
}

Neighbors search_in_steps(Executor& exec, MatrixView<const float> references,
                          MatrixView<const float> queries, std::size_t k, bool exclude_self) {
  const KnnShape step{references.rows, std::min(queries.rows, kQueriesPerStep), queries.cols, k};
  exec.require_memory(
      static_cast<double>(knn_scratch_bytes(exec, step)) +
          16.0 * static_cast<double>(queries.rows) * static_cast<double>(k) +
          4.0 * static_cast<double>(references.size() + (exclude_self ? 0 : queries.size())),
      join_text("finding ", k, " neighbours of ", queries.rows, " pixels"),
      "use fewer neighbours or a crop");

  std::vector<std::int32_t> own_groups(exclude_self ? references.rows : 0);
  std::iota(own_groups.begin(), own_groups.end(), 0);
  const auto groups = exec.share(std::span(own_groups));
  const auto shared_references = exec.share(references);
  const auto shared_queries =
      exclude_self ? Buffer<const float>(Block{}, shared_references.view()) : exec.share(queries);
  const auto indices = exec.allocate<std::int32_t>(queries.rows, k);
  const auto distances = exec.allocate<float>(queries.rows, k);

  for (std::size_t first = 0; first < queries.rows; first += kQueriesPerStep) {
    const std::size_t count = std::min(kQueriesPerStep, queries.rows - first);
    SearchRules rules;
    if (exclude_self) rules = {groups.flat(), groups.flat().subspan(first, count)};
    find_neighbors(exec, shared_references.view(), shared_queries.view().slice(first, count),
                   {indices.view().slice(first, count), distances.view().slice(first, count)},
                   rules);
    exec.wait();
    exec.report_progress("finding neighbours",
                         static_cast<double>(first + count) / static_cast<double>(queries.rows));
  }
  return {exec.download(indices.view()), exec.download(distances.view())};
}

}  // namespace

std::size_t knn_scratch_bytes(const Executor& exec, KnnShape shape) {
  return dispatch(exec, [&](auto on) { return knn_scratch_bytes(on, exec, shape); });
}

void find_neighbors(Executor& exec, MatrixView<const float> references,
                    MatrixView<const float> queries, NeighborsView out, SearchRules rules) {
  const Search search{references, queries, out, rules};
  const KnnShape shape = search.shape();
  require(shape.features == queries.cols, "the references have ", shape.features,
          " features but the queries have ", queries.cols);
  require(shape.features >= 1 && shape.features <= kMostFeatures, "samples have ", shape.features,
          " features; the limits are 1 and ", kMostFeatures);
  require(shape.references <= kMostReferences, "there are ", shape.references,
          " references; the limit is ", kMostReferences);
  require(shape.k >= 1 && shape.k <= shape.references, "k is ", shape.k, "; the limits are 1 and ",
          shape.references, ", the number of references");
  require(out.indices.rows == shape.queries && out.squared_distances.rows == shape.queries &&
              out.squared_distances.cols == shape.k,
          "the neighbour lists need a row for each query");
  const bool grouped = !rules.reference_groups.empty();
  require(rules.reference_groups.size() == (grouped ? shape.references : 0) &&
              rules.query_groups.size() == (grouped ? shape.queries : 0),
          "groups are needed for every reference and every query, or for none");
  require(rules.floors.empty() || rules.floors.size() == shape.references,
          "floors are needed for every reference, or for none");
  if (shape.queries == 0) return;
  dispatch(exec, [&](auto on) { find_neighbors(on, exec, search); });
}

Neighbors nearest_neighbors(Executor& exec, MatrixView<const float> references,
                            MatrixView<const float> queries, std::size_t k) {
  require_usable(exec, references);
  require_usable(exec, queries);
  require(k >= 1 && k <= references.rows, "k is ", k, "; the limits are 1 and ", references.rows,
          ", the number of references");
  return search_in_steps(exec, references, queries, k, false);
}

Neighbors nearest_neighbors(Executor& exec, MatrixView<const float> points, std::size_t k) {
  require_usable(exec, points);
  require(k >= 1 && k < points.rows, "k is ", k, "; it must be at least 1 and below ", points.rows,
          ", the number of pixels with data");
  return search_in_steps(exec, points, points, k, true);
}

void require_usable(MatrixView<const float> samples) {
  require(samples.size() > 0, "there are no samples with data");
  for (std::size_t r = 0; r < samples.rows; ++r) {
    require(all_usable(samples.slice(r, 1)), "sample ", r,
            " has a value that is not finite, or beyond 1e15");
  }
}

void require_usable(const Executor& exec, MatrixView<const float> samples) {
  constexpr std::size_t kRowsAtOnce = 512;
  std::atomic<bool> usable = samples.size() > 0;
  parallel_for(exec, divide_up(samples.rows, kRowsAtOnce), [&](std::size_t run, std::size_t) {
    const std::size_t first = run * kRowsAtOnce;
    if (!all_usable(samples.slice(first, std::min(kRowsAtOnce, samples.rows - first))))
      usable = false;
  });
  if (!usable) require_usable(samples);  // Names the first sample at fault.
}

}  // namespace swathe::kernels
