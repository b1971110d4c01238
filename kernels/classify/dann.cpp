#include "kernels/classify/dann.hpp"

#include <algorithm>

#include "kernels/classify/dann_backends.hpp"
#include "kernels/classify/knn_vote.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {
namespace {

constexpr std::size_t kGpuTeamBytes = std::size_t{64} << 20U;

/// A checked problem size, with the counts cut down to what there is.
struct Plan {
  KnnShape search;
  DannParams params;
  std::size_t teams = 0;
};

struct Workspace {
  Workspace(BumpAllocator& allocator, const Plan& plan)
      : neighborhoods(allocator.take<std::int32_t>(plan.search.queries, plan.search.k)),
        squared_distances(allocator.take<float>(plan.search.queries, plan.search.k)),
        panels(allocator.take<float>(round_up(plan.search.references, dann::kPanel),
                                     plan.search.features)),
        teams(allocator, plan.teams, plan.search.features, plan.params) {}

  MatrixView<std::int32_t> neighborhoods;
  MatrixView<float> squared_distances;
  MatrixView<float> panels;
  dann::Teams teams;
};

void require_within_limits(DannShape shape, DannParams params) {
  require(shape.samples > 0, "there are no training samples");
  require(shape.features >= 1 && shape.features <= kMostDannFeatures, "DANN takes from 1 to ",
          kMostDannFeatures, " features, but the samples have ", shape.features,
          "; reduce them with MNF or PCA first");
  require(params.neighborhood >= 1 && params.neighborhood <= kMostDannNeighborhood,
          "DANN's neighborhood is ", params.neighborhood, "; it must be from 1 to ",
          kMostDannNeighborhood);
  require(params.voters >= 1 && params.voters <= kMostVoters, "DANN's voters is ", params.voters,
          "; it must be from 1 to ", kMostVoters);
  if (!(params.epsilon >= 1e-6F && params.epsilon <= 1e6F)) {
    throw std::invalid_argument(join_text("DANN's epsilon is ", std::to_string(params.epsilon),
                                          "; it must be from 0.000001 to 1000000"));
  }
}

Plan make_plan(const Executor& exec, DannShape shape, DannParams params) {
  require_within_limits(shape, params);
  params.neighborhood = std::min(params.neighborhood, shape.samples);
  params.voters = std::min(params.voters, shape.samples);
  const std::size_t batch = std::min(shape.queries, kQueryBatch);
  std::size_t teams = dispatch(exec, [&](auto on) { return dann::useful_teams(on, exec); });
  if (exec.on_gpu()) {
    const std::size_t each = workspace_bytes<dann::Teams>(std::size_t{1}, shape.features, params);
    teams = std::min({teams, batch, kGpuTeamBytes / each});
  }
  return {{shape.samples, batch, shape.features, params.neighborhood}, params, teams};
}

}  // namespace

std::size_t dann_scratch_bytes(const Executor& exec, DannShape shape, DannParams params) {
  const Plan plan = make_plan(exec, shape, params);
  return workspace_bytes<Workspace>(plan) + knn_scratch_bytes(exec, plan.search);
}

void classify_dann(Executor& exec, MatrixView<const float> samples, std::span<const Label> labels,
                   MatrixView<const float> queries, DannParams params, std::span<Label> out) {
  require_matching(samples, labels, queries, out.size());
  const Plan plan = make_plan(exec, {samples.rows, queries.rows, samples.cols}, params);
  if (queries.rows == 0) return;
  const Borrowed<Workspace> work(exec.scratch(), plan);
  exec.zero(work->teams.within.flat());
  dispatch(exec, [&](auto on) { dann::fill_panels(on, exec, samples, work->panels.flat()); });

  for (std::size_t first = 0; first < queries.rows; first += plan.search.queries) {
    const std::size_t count = std::min(plan.search.queries, queries.rows - first);
    const MatrixView<const float> batch = queries.slice(first, count);
    const MatrixView<std::int32_t> neighborhoods = work->neighborhoods.slice(0, count);
    find_neighbors(exec, samples, batch, {neighborhoods, work->squared_distances.slice(0, count)});
    const dann::Problem problem{samples,       labels.data(), work->panels.data, batch,
                                neighborhoods, plan.params,   &out[first]};
    dispatch(exec, [&](auto on) { dann::label_queries(on, exec, problem, work->teams); });
  }
}

std::vector<Label> classify_dann(Executor& exec, MatrixView<const float> samples,
                                 std::span<const Label> labels, MatrixView<const float> queries,
                                 DannParams params) {
  const std::size_t scratch_bytes =
      dann_scratch_bytes(exec, {samples.rows, queries.rows, samples.cols}, params);
  const std::size_t neighborhood = std::min(params.neighborhood, samples.rows);
  if (neighborhood <= samples.cols) {
    exec.warn(join_text("DANN estimates a metric on ", samples.cols, " features from only ",
                        neighborhood, " neighbours; it does better on fewer features"));
  }
  return predict_from_host(exec, "DANN classification", samples, labels, queries, scratch_bytes,
                           [&](auto references, auto classes, auto batch, auto out) {
                             classify_dann(exec, references, classes, batch, params, out);
                           });
}

}  // namespace swathe::kernels
