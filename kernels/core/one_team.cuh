#pragma once

#include "kernels/core/team.cuh"

namespace swathe::kernels {

inline constexpr unsigned kOneTeamThreads = 256;

template <class Job>
__global__ void __launch_bounds__(kOneTeamThreads) run_as_team(Job job) {
  job(cuda::BlockTeam{});
}

/// The GPU's half of run_one_team; see one_team.hpp.
template <class Job>
void launch_one_team(const Executor& exec, const Job& job) {
  cuda::launch(exec, run_as_team<Job>, {1, kOneTeamThreads}, job);
}

}  // namespace swathe::kernels
