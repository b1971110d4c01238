#include "kernels/classify/knn_vote_backends.hpp"
#include "kernels/core/cuda.cuh"

namespace swathe::kernels {
namespace {

__global__ void count_votes_kernel(MatrixView<const std::int32_t> voters, const Label* labels,
                                   Label* out) {
  const std::size_t query = cuda::thread_index();
  if (query >= voters.rows) return;
  out[query] = vote_of(voters.row(query), voters.cols, labels);
}

}  // namespace

void count_votes(OnCuda, Executor& exec, MatrixView<const std::int32_t> voters, const Label* labels,
                 Label* out) {
  cuda::launch(exec, count_votes_kernel, cuda::grid_for(voters.rows), voters, labels, out);
}

}  // namespace swathe::kernels
