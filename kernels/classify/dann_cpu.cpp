#include <algorithm>
#include <bit>

#include "kernels/classify/dann_backends.hpp"
#include "kernels/core/parallel.hpp"
#include "kernels/core/simd.hpp"
#include "kernels/core/team.hpp"

namespace swathe::kernels::dann {
namespace {

struct VectorLanes {
  using Value = simd::Floats;
  static simd::Floats load(const float* source) { return simd::load(source); }
  static simd::Floats splat(float value) { return simd::splat(value); }
  static simd::Floats fma(simd::Floats a, simd::Floats b, simd::Floats c) {
    return simd::fma(a, b, c);
  }
  static bool all_beyond(simd::Floats values, float bound) {
    return simd::bits(values <= bound) == 0;
  }
};

void label_one(const Problem& problem, std::size_t query, const Metric& metric, Voter* voters) {
  const std::size_t count = problem.params.voters;
  const auto search = [&](std::size_t between_rows, std::size_t panel) {
    const float* values = problem.panels + panel * kPanel * problem.samples.cols;
    for (std::size_t lane = 0; lane < kPanel; lane += simd::kLanes) {
      const float bound = voters[count - 1].distance;
      const simd::Floats distances = measure<VectorLanes>(metric, between_rows, values + lane,
                                                          problem.queries.row(query), bound);
      for (unsigned near = simd::bits(distances <= bound); near != 0; near &= near - 1) {
        const int i = std::countr_zero(near);
        const std::size_t sample = panel * kPanel + lane + i;
        if (sample >= problem.samples.rows) return;
        admit(voters, count, {distances[i], static_cast<std::int32_t>(sample)});
      }
    }
  };
  label_query(ThreadTeam{}, problem, query, metric, voters, search);
}

}  // namespace

std::size_t useful_teams(OnCpu, const Executor& exec) {
  return exec.threads();
}

void fill_panels(OnCpu, Executor&, MatrixView<const float> samples, std::span<float> panels) {
  for (std::size_t i = 0; i < panels.size(); ++i) panels[i] = panel_value(samples, i);
}

void label_queries(OnCpu, Executor& exec, const Problem& problem, const Teams& teams) {
  constexpr std::size_t kGroup = 32;
  const std::size_t queries = problem.queries.rows;
  parallel_for(exec, divide_up(queries, kGroup), [&](std::size_t group, std::size_t thread) {
    const Metric metric = teams.metric(thread);
    const std::size_t end = std::min(queries, (group + 1) * kGroup);
    for (std::size_t query = group * kGroup; query < end; ++query) {
      label_one(problem, query, metric, teams.voters.row(thread));
    }
  });
}

}  // namespace swathe::kernels::dann
