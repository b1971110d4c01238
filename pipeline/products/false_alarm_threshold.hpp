#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace swathe::pipeline {

/// The threshold that a background's peaks pass at a given rate.
///
/// Real backgrounds have far longer tails than any formula allows, so it ranks the highest peaks
/// that the flight has seen. Until those are enough for the rate, it extends them by an exponential
/// tail. That suits scores that grow like the logarithm of their rarity.
class FalseAlarmThreshold {
 public:
  explicit FalseAlarmThreshold(double alarms_per_pixel) : rate_(alarms_per_pixel) {}

  /// It takes effect with the next peaks.
  void set_rate(double alarms_per_pixel) { rate_ = alarms_per_pixel; }

  /// Takes the local maxima among so many more pixels. Those far beyond the threshold are taken
  /// for true targets, and do not raise it.
  void learn(std::span<const float> peaks, std::size_t pixels);

  /// Infinite until it has seen enough peaks.
  double threshold() const { return threshold_; }

 private:
  struct Peak {
    float score = 0;
    double weight = 1;
  };

  void fit_tail();

  double rate_;
  double pixels_ = 0;        ///< They fade, as the peaks' weights do.
  std::vector<Peak> peaks_;  ///< The highest first.
  double threshold_ = HUGE_VAL;
  double tail_scale_ = 0;  ///< The rise in score over which peaks become e times rarer.
};

}  // namespace swathe::pipeline
