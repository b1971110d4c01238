#include <algorithm>

#include "kernels/classify/knn_vote_backends.hpp"
#include "kernels/core/parallel.hpp"

namespace swathe::kernels {

void count_votes(OnCpu, Executor& exec, MatrixView<const std::int32_t> voters, const Label* labels,
                 Label* out) {
  constexpr std::size_t kGroup = 1024;
  parallel_for(exec, divide_up(voters.rows, kGroup), [&](std::size_t group, std::size_t) {
    const std::size_t end = std::min(voters.rows, (group + 1) * kGroup);
    for (std::size_t query = group * kGroup; query < end; ++query) {
      out[query] = vote_of(voters.row(query), voters.cols, labels);
    }
  });
}

}  // namespace swathe::kernels
