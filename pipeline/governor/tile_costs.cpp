#include "pipeline/governor/tile_costs.hpp"

#include <algorithm>
#include <cmath>

namespace swathe::pipeline {
namespace {

constexpr std::size_t kOwnTiles = 4;
constexpr double kOwnGain = 0.4;
constexpr double kGain = 0.2;
constexpr double kJitterGain = 0.02;
constexpr double kJitterDeviations = 3;
/// One stalled tile must not cost a tier.
constexpr double kMostError = 0.5;
/// A tier that was slow when it was last flown is forgiven over this much work on others.
constexpr double kForgivenessS = 20;
constexpr double kShortestS = 1e-6;

}  // namespace

TileCosts::TileCosts(std::span<const double> self_test_s) : tier_(self_test_s.size()) {
  for (const double seconds : self_test_s) self_test_s_.push_back(std::max(seconds, kShortestS));
  tile_s_ = self_test_s_;
}

void TileCosts::learn(std::size_t tier, double seconds) {
  const bool first_tier = tier_ == tile_s_.size();
  // How real tiles differ from the self-test's is most likely the same on every tier.
  if (tier != tier_) tiles_on_tier_ = first_tier ? kOwnTiles : 0;
  tier_ = tier;
  const double error = std::min(std::max(seconds, kShortestS) / tile_s_[tier] - 1, kMostError);
  if (tiles_on_tier_++ < kOwnTiles) {
    tile_s_[tier] *= 1 + kOwnGain * error;
    return;
  }
  jitter_ += kJitterGain * (kJitterDeviations * std::abs(error) - jitter_);
  const double slowness = tile_s_[tier] / self_test_s_[tier];
  const double forgiven = -std::expm1(-seconds / kForgivenessS);
  for (std::size_t other = 0; other < tile_s_.size(); ++other) {
    tile_s_[other] -= forgiven * std::max(0.0, tile_s_[other] - slowness * self_test_s_[other]);
    tile_s_[other] *= 1 + kGain * error;
  }
}

}  // namespace swathe::pipeline
