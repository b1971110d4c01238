#include <algorithm>
#include <utility>

#include "kernels/classify/vote_backends.hpp"

namespace swathe::kernels {
namespace {

/// One thread counts: the vote is under a hundredth of a tile's work.
struct Unshared {
  static std::uint32_t claim(std::uint32_t& place, std::uint32_t value) {
    return place == 0 ? std::exchange(place, value) : place;
  }
  static std::uint32_t increment(std::uint32_t& count) { return ++count; }
  static void raise(unsigned long long& leader, unsigned long long value) {
    leader = std::max(leader, value);
  }
};

}  // namespace

void count_votes(OnCpu, Executor&, const Ballot& ballot, const std::int32_t* regions,
                 std::span<Label> labels) {
  for (std::uint32_t pixel = 0; pixel < labels.size(); ++pixel)
    ballot.cast<Unshared>(pixel, regions, labels.data());
  for (std::size_t pixel = 0; pixel < labels.size(); ++pixel)
    labels[pixel] = ballot.winner(regions[pixel]);
}

}  // namespace swathe::kernels
