#include "kernels/classify/vote.hpp"

#include "kernels/classify/vote_backends.hpp"
#include "kernels/core/require.hpp"

namespace swathe::kernels {

std::size_t vote_scratch_bytes(std::size_t pixels) {
  return workspace_bytes<Ballot>(pixels);
}

void vote_in_regions(Executor& exec, std::span<const std::int32_t> regions,
                     std::span<Label> labels) {
  require(regions.size() == labels.size(), "there must be a region for each label");
  const Borrowed<Ballot> ballot(exec.scratch(), labels.size());
  exec.zero(ballot->first_voters.flat());
  exec.zero(ballot->counts.flat());
  exec.zero(ballot->leaders.flat());
  dispatch(exec, [&](auto on) { count_votes(on, exec, *ballot, regions.data(), labels); });
}

}  // namespace swathe::kernels
