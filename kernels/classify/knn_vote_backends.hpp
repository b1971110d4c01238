#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/neighbors/knn.hpp"

/// What plain kNN and DANN share, and the part of plain kNN that differs by back end.
namespace swathe::kernels {

/// Queries are searched this many at a time, which bounds the memory of their neighbour lists.
inline constexpr std::size_t kQueryBatch = 16384;

/// The commonest of `label_of(0)` to `label_of(voters - 1)`; among equals, the first to appear.
template <class LabelOf>
SWATHE_HOST_DEVICE Label commonest_label(std::size_t voters, const LabelOf& label_of) {
  Label winner = kNoData;
  std::size_t most = 0;
  for (std::size_t first = 0; first + most < voters; ++first) {
    const Label label = label_of(first);
    std::size_t votes = 1;
    for (std::size_t later = first + 1; later < voters; ++later) votes += label_of(later) == label;
    if (votes > most) {
      most = votes;
      winner = label;
    }
  }
  return winner;
}

/// The vote of one query's neighbours. Where distances overflowed, the list ends in kNoNeighbor.
SWATHE_HOST_DEVICE inline Label vote_of(const std::int32_t* voters, std::size_t count,
                                        const Label* labels) {
  if (voters[count - 1] == kNoNeighbor) return kUnknown;
  return commonest_label(count, [&](std::size_t i) { return labels[voters[i]]; });
}

/// Each row of `voters` holds a query's neighbours, nearest first.
void count_votes(OnCpu, Executor& exec, MatrixView<const std::int32_t> voters, const Label* labels,
                 Label* out);
void count_votes(OnCuda, Executor& exec, MatrixView<const std::int32_t> voters, const Label* labels,
                 Label* out);

/// Refuses views whose sizes do not fit each other.
void require_matching(MatrixView<const float> samples, std::span<const Label> labels,
                      MatrixView<const float> queries, std::size_t outputs);

using Predict = std::function<void(MatrixView<const float> samples, std::span<const Label> labels,
                                   MatrixView<const float> queries, std::span<Label> out)>;

/// Makes a job of the primitive `predict`: checks the values, moves them, and reports progress.
std::vector<Label> predict_from_host(Executor& exec, std::string_view task,
                                     MatrixView<const float> samples, std::span<const Label> labels,
                                     MatrixView<const float> queries, std::size_t scratch_bytes,
                                     const Predict& predict);

}  // namespace swathe::kernels
