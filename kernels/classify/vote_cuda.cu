#include "kernels/classify/vote_backends.hpp"
#include "kernels/core/cuda.cuh"

namespace swathe::kernels {
namespace {

struct Atomics {
  __device__ static std::uint32_t claim(std::uint32_t& place, std::uint32_t value) {
    return atomicCAS(&place, 0, value);
  }
  __device__ static std::uint32_t increment(std::uint32_t& count) {
    return atomicAdd(&count, 1) + 1;
  }
  __device__ static void raise(unsigned long long& leader, unsigned long long value) {
    atomicMax(&leader, value);
  }
};

__global__ void cast_votes(Ballot ballot, const std::int32_t* regions, const Label* labels,
                           std::size_t pixels) {
  if (cuda::thread_index() < pixels) ballot.cast<Atomics>(cuda::thread_index(), regions, labels);
}

__global__ void write_winners(Ballot ballot, const std::int32_t* regions, Label* labels,
                              std::size_t pixels) {
  const std::size_t pixel = cuda::thread_index();
  if (pixel < pixels) labels[pixel] = ballot.winner(regions[pixel]);
}

}  // namespace

void count_votes(OnCuda, Executor& exec, const Ballot& ballot, const std::int32_t* regions,
                 std::span<Label> labels) {
  const cuda::Grid grid = cuda::grid_for(labels.size());
  cuda::launch(exec, cast_votes, grid, ballot, regions, labels.data(), labels.size());
  cuda::launch(exec, write_winners, grid, ballot, regions, labels.data(), labels.size());
}

}  // namespace swathe::kernels
