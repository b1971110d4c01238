#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pipeline/governor/policy.hpp"

namespace swathe::pipeline {

/// How long a tile takes on each tier. It starts from the self-test and follows the tiles flown.
///
/// Only one tier is measured at a time. Its first tiles correct its own figure; later changes are
/// put down to the machine or the scene, and so move all the tiers alike.
class TileCosts {
 public:
  explicit TileCosts(std::span<const double> self_test_s);

  void learn(std::size_t tier, double seconds);

  double tile_s(std::size_t tier) const { return tile_s_[tier]; }
  /// A slow tile takes this share longer than the mean.
  double jitter() const { return jitter_; }

 private:
  std::vector<double> self_test_s_;
  std::vector<double> tile_s_;
  double jitter_ = kUsualJitter;
  std::size_t tier_;
  std::size_t tiles_on_tier_ = 0;
};

}  // namespace swathe::pipeline
