#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/classify/dann.hpp"
#include "kernels/classify/dann_metric.hpp"
#include "kernels/classify/knn_vote_backends.hpp"
#include "kernels/core/dispatch.hpp"

namespace swathe::kernels::dann {

/// Samples are measured in panels of this many, with a row for each feature and a sample a lane.
inline constexpr std::size_t kPanel = 32;

struct Voter {
  float distance;
  std::int32_t sample;

  SWATHE_HOST_DEVICE bool before(const Voter& other) const {
    return distance < other.distance || (distance == other.distance && sample < other.sample);
  }
};

/// The memory of every team that works at once.
struct Teams {
  Teams(BumpAllocator& allocator, std::size_t teams, std::size_t features, DannParams params)
      : count(teams),
        within(allocator.take<float>(teams * round_up(features, kRowGroup), features)),
        between(allocator.take<float>(teams * round_up(params.neighborhood, kRowGroup), features)),
        residuals(allocator.take<float>(teams * params.neighborhood, features)),
        factor(allocator.take<float>(teams * features, features)),
        spare(allocator.take<float>(teams, features + kGap)),
        class_of(allocator.take<std::int32_t>(teams, params.neighborhood + 1 + kGap)),
        classes(allocator.take<LocalClass>(teams, params.neighborhood + kGap)),
        voters(allocator.take<Voter>(teams, params.voters + kGap)) {}

  SWATHE_HOST_DEVICE Metric metric(std::size_t team) const {
    const auto part = [&](MatrixView<float> all) {
      const std::size_t rows = all.rows / count;
      return MatrixView<float>{all.row(team * rows), rows, all.cols};
    };
    return {part(within),    part(between),          part(residuals),   part(factor),
            spare.row(team), class_of.row(team) + 1, classes.row(team), class_of.row(team)};
  }

  static constexpr std::size_t kGap = 16;  ///< Keeps short rows off each other's cache lines.
  std::size_t count;
  MatrixView<float> within, between, residuals, factor, spare;
  MatrixView<std::int32_t> class_of;  ///< The number of classes comes first.
  MatrixView<LocalClass> classes;
  MatrixView<Voter> voters;
};

struct Problem {
  MatrixView<const float> samples;
  const Label* labels;
  const float* panels;
  MatrixView<const float> queries;
  MatrixView<const std::int32_t> neighborhoods;
  DannParams params;
  Label* out;
};

/// Adds to `distance` the squares of kRowGroup `rows` times the samples' offsets from `query`.
/// Only the first `features` columns count. `Lanes` has the back end's arithmetic.
template <class Lanes, class Value>
SWATHE_HOST_DEVICE Value add_row_group(const float* rows, std::size_t stride, std::size_t features,
                                       const float* lanes, const float* query, Value distance) {
  Value sums[kRowGroup] = {};
  for (std::size_t j = 0; j < features; ++j) {
    const Value offset = Lanes::load(lanes + j * kPanel) - query[j];
    for (std::size_t r = 0; r < kRowGroup; ++r) {
      sums[r] = Lanes::fma(Lanes::splat(rows[r * stride + j]), offset, sums[r]);
    }
  }
  for (const Value& sum : sums) distance = Lanes::fma(sum, sum, distance);
  return distance;
}

/// The distances of the samples at `lanes` of a panel. They only grow, so it stops once all are
/// beyond `bound`.
template <class Lanes, class Value = typename Lanes::Value>
SWATHE_HOST_DEVICE Value measure(const Metric& metric, std::size_t between_rows, const float* lanes,
                                 const float* query, float bound) {
  const std::size_t features = metric.within.cols;
  Value distance = Lanes::splat(0);
  for (std::size_t r = 0; r < between_rows + features; r += kRowGroup) {
    const bool between = r < between_rows;
    const float* rows = between ? metric.between.row(r) : metric.within.row(r - between_rows);
    const std::size_t reach = between ? features : r - between_rows + kRowGroup;
    distance = add_row_group<Lanes>(rows, features, reach < features ? reach : features, lanes,
                                    query, distance);
    if (Lanes::all_beyond(distance, bound)) break;
  }
  return distance;
}

/// Puts `voter` into the sorted list if it comes before the last.
SWATHE_HOST_DEVICE inline void admit(Voter* voters, std::size_t count, Voter voter) {
  std::size_t place = count - 1;
  if (!voter.before(voters[place])) return;
  for (; place > 0 && voter.before(voters[place - 1]); --place) voters[place] = voters[place - 1];
  voters[place] = voter;
}

/// Labels one query. `search(between_rows, panel)` admits a panel's samples.
template <class Team, class Search>
SWATHE_HOST_DEVICE void label_query(const Team& team, const Problem& problem, std::size_t query,
                                    const Metric& metric, Voter* voters, const Search& search) {
  const Neighborhood near{problem.samples, problem.labels, problem.neighborhoods.row(query),
                          problem.neighborhoods.cols};
  if (near.members[near.size - 1] == kNoNeighbor) {
    team.once([&] { problem.out[query] = kUnknown; });
    return;
  }
  const std::size_t between_rows = fit_metric(team, near, problem.params.epsilon, metric);
  const std::size_t count = problem.params.voters;
  team.for_each(count, [=](std::size_t i) { voters[i] = {INFINITY, kNoNeighbor}; });

  // Starting at the nearest sample tightens the bound early; the result does not depend on it.
  const std::size_t panels = divide_up(problem.samples.rows, kPanel);
  std::size_t panel = near.members[0] / kPanel;
  for (std::size_t i = 0; i < panels; ++i) {
    search(between_rows, panel);
    if (++panel == panels) panel = 0;
  }
  team.once([&] {
    const auto label_of = [&](std::size_t i) { return problem.labels[voters[i].sample]; };
    const bool complete = voters[count - 1].sample != kNoNeighbor;
    problem.out[query] = complete ? commonest_label(count, label_of) : kUnknown;
  });
}

/// The value at `index` of the panels. The last sample fills the last panel.
SWATHE_HOST_DEVICE inline float panel_value(MatrixView<const float> samples, std::size_t index) {
  const std::size_t row = index / kPanel;
  const std::size_t sample = row / samples.cols * kPanel + index % kPanel;
  return samples(sample < samples.rows ? sample : samples.rows - 1, row % samples.cols);
}

/// How many teams keep the back end busy.
std::size_t useful_teams(OnCpu, const Executor& exec);
std::size_t useful_teams(OnCuda, const Executor& exec);

void fill_panels(OnCpu, Executor& exec, MatrixView<const float> samples, std::span<float> panels);
void fill_panels(OnCuda, Executor& exec, MatrixView<const float> samples, std::span<float> panels);

void label_queries(OnCpu, Executor& exec, const Problem& problem, const Teams& teams);
void label_queries(OnCuda, Executor& exec, const Problem& problem, const Teams& teams);

}  // namespace swathe::kernels::dann
