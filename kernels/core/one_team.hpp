#pragma once

#include "kernels/core/dispatch.hpp"
#include "kernels/core/team.hpp"

namespace swathe::kernels {

/// Defined in one_team.cuh. A CUDA file instantiates it for each job.
template <class Job>
void launch_one_team(const Executor& exec, const Job& job);

/// Calls `job(team)`, a SWATHE_HOST_DEVICE template, on one thread or one block. It serves small
/// linear algebra whose result must stay on the GPU.
template <class Job>
void run_one_team(const Executor& exec, const Job& job) {
  if constexpr (kWithCuda) {
    if (exec.on_gpu()) return launch_one_team(exec, job);
  }
  job(ThreadTeam{});
}

}  // namespace swathe::kernels
