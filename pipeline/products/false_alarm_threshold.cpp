#include "pipeline/products/false_alarm_threshold.hpp"

#include <algorithm>
#include <functional>

namespace swathe::pipeline {
namespace {

/// The memory reaches back as far as this many false alarms take.
constexpr double kRememberedAlarms = 50;
/// The tail is fitted below this rank, so that a few true targets above it change little.
constexpr double kLeastRank = 12;
/// And down to this many times that rank.
constexpr double kFittedSpan = 8;
/// In tail scales: such a peak is a thousand times rarer than a false alarm.
constexpr double kTrueTargetMargin = 7;
constexpr double kLeastWeight = 0.01;

/// Before there is a threshold: one from ranks so low that no target is likely to reach them.
double first_limit(std::span<const float> peaks, double expected_alarms) {
  if (static_cast<double>(peaks.size()) < 2 * kLeastRank || expected_alarms <= 0) return HUGE_VAL;
  std::vector<float> sorted(peaks.begin(), peaks.end());
  std::ranges::sort(sorted, std::greater());
  const std::size_t eighth = sorted.size() / 8;
  const double scale = (sorted[eighth] - sorted[4 * eighth]) / std::log(4.0);
  if (scale <= 0) return HUGE_VAL;
  const double rarity = std::max(std::log(static_cast<double>(eighth) / expected_alarms), 0.0);
  return sorted[eighth] + scale * (rarity + kTrueTargetMargin);
}

}  // namespace

void FalseAlarmThreshold::learn(std::span<const float> peaks, std::size_t pixels) {
  const double kept = std::exp(-rate_ * static_cast<double>(pixels) / kRememberedAlarms);
  pixels_ = kept * pixels_ + static_cast<double>(pixels);
  for (Peak& peak : peaks_) peak.weight *= kept;
  std::erase_if(peaks_, [](const Peak& peak) { return peak.weight < kLeastWeight; });
  const double limit = std::isinf(threshold_) ? first_limit(peaks, rate_ * pixels_)
                                              : threshold_ + kTrueTargetMargin * tail_scale_;
  for (const float score : peaks) {
    if (score <= limit) peaks_.push_back({score});
  }
  std::ranges::stable_sort(peaks_, std::greater(), &Peak::score);
  fit_tail();
}

void FalseAlarmThreshold::fit_tail() {
  const double expected = rate_ * pixels_;
  const double near_rank = std::max(expected, kLeastRank);
  double rank = 0;
  double near_score = 0;
  double far_score = 0;
  double far_rank = 0;
  std::size_t needed = 0;
  // Those between the far rank and twice that will move up as the ones above them fade.
  for (; needed < peaks_.size() && rank < 2 * kFittedSpan * near_rank; ++needed) {
    const auto [score, weight] = peaks_[needed];
    if (rank < near_rank) near_score = score;
    rank += weight;
    if (rank > kFittedSpan * near_rank) continue;
    far_score = score;
    far_rank = rank;
  }
  peaks_.resize(needed);

  threshold_ = HUGE_VAL;
  if (far_rank < 2 * near_rank || expected == 0) return;
  tail_scale_ = (near_score - far_score) / std::log(far_rank / near_rank);
  threshold_ = near_score + tail_scale_ * std::log(near_rank / expected);
}

}  // namespace swathe::pipeline
