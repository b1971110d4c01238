#include "kernels/classify/dann_backends.hpp"
#include "kernels/core/team.cuh"

namespace swathe::kernels::dann {
namespace {

static_assert(kPanel == cuda::kWarpSize, "a warp measures one panel at a time");

struct WarpLanes {
  using Value = float;
  __device__ static float load(const float* source) { return source[threadIdx.x]; }
  __device__ static float splat(float value) { return value; }
  __device__ static float fma(float a, float b, float c) { return fmaf(a, b, c); }
  __device__ static bool all_beyond(float value, float bound) {
    return __all_sync(cuda::kWholeWarp, value > bound) != 0;
  }
};

__global__ void fill_panels_kernel(MatrixView<const float> samples, float* panels,
                                   std::size_t size) {
  const std::size_t i = cuda::thread_index();
  if (i < size) panels[i] = panel_value(samples, i);
}

/// A block is one warp, and takes one query after another.
__global__ void label_queries_kernel(Problem problem, Teams teams) {
  const cuda::BlockTeam team;
  const Metric metric = teams.metric(blockIdx.x);
  Voter* voters = teams.voters.row(blockIdx.x);
  const std::size_t count = problem.params.voters;

  for (std::size_t query = blockIdx.x; query < problem.queries.rows; query += gridDim.x) {
    const auto search = [&](std::size_t between_rows, std::size_t panel) {
      const float* values = problem.panels + panel * kPanel * problem.samples.cols;
      const float bound = voters[count - 1].distance;
      const float distance =
          measure<WarpLanes>(metric, between_rows, values, problem.queries.row(query), bound);
      const bool real = panel * kPanel + threadIdx.x < problem.samples.rows;
      unsigned near = __ballot_sync(cuda::kWholeWarp, real && distance <= bound);
      for (; near != 0; near &= near - 1) {
        const int lane = __ffs(near) - 1;
        const Voter voter{__shfl_sync(cuda::kWholeWarp, distance, lane),
                          static_cast<std::int32_t>(panel * kPanel + lane)};
        team.once([&] { admit(voters, count, voter); });
      }
    };
    label_query(team, problem, query, metric, voters, search);
  }
}

}  // namespace

std::size_t useful_teams(OnCuda, const Executor& exec) {
  constexpr std::size_t kResidentBlocks = 16;  // The most that an Orin's multiprocessor holds.
  return kResidentBlocks * cuda::multiprocessors(exec);
}

void fill_panels(OnCuda, Executor& exec, MatrixView<const float> samples, std::span<float> panels) {
  cuda::launch(exec, fill_panels_kernel, cuda::grid_for(panels.size()), samples, panels.data(),
               panels.size());
}

void label_queries(OnCuda, Executor& exec, const Problem& problem, const Teams& teams) {
  cuda::launch(exec, label_queries_kernel, {static_cast<unsigned>(teams.count), cuda::kWarpSize},
               problem, teams);
}

}  // namespace swathe::kernels::dann
