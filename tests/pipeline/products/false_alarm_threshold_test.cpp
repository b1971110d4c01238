#include "pipeline/products/false_alarm_threshold.hpp"

#include <algorithm>
#include <functional>

#include <gtest/gtest.h>

#include "kernels/core/random.hpp"

namespace swathe::pipeline {
namespace {

/// Over 400 tiles of 1,000 peaks, which are drawn from a uniform number.
double alarms_over_expected(double rate, const std::function<double(double, int)>& draw) {
  kernels::Random random(1);
  FalseAlarmThreshold threshold(rate);
  double alarms = 0;
  std::vector<float> peaks(1000);
  for (int tile = 0; tile < 400; ++tile) {
    for (float& peak : peaks) peak = static_cast<float>(draw(1 - random.uniform(), tile));
    threshold.learn(peaks, peaks.size());
    for (const float peak : peaks) alarms += peak > threshold.threshold() ? 1 : 0;
  }
  return alarms / (rate * 400 * 1000);
}

TEST(FalseAlarmThreshold, the_rate_holds_for_short_and_long_tails_and_when_the_ground_changes) {
  const std::vector<std::function<double(double, int)>> backgrounds{
      [](double u, int) { return std::sqrt(-2 * std::log(u)); },
      [](double u, int) { return -std::log(u); }, [](double u, int) { return std::pow(u, -0.2); },
      [](double u, int tile) { return -std::log(u) + (tile > 200 ? 1 : 0); }};
  for (const auto& draw : backgrounds) {
    for (const double rate : {5e-5, 1e-3, 1e-2}) {
      const double ratio = alarms_over_expected(rate, draw);
      EXPECT_TRUE(ratio > 0.5 && ratio < 2) << rate << ": " << ratio;
    }
  }
}

TEST(FalseAlarmThreshold, many_true_targets_do_not_raise_it_even_in_the_first_tile) {
  const auto with_targets = [](double u, int) { return u > 0.97 ? 50 : -std::log(u); };
  EXPECT_NEAR(alarms_over_expected(1e-4, with_targets), 301, 10);
}

TEST(FalseAlarmThreshold, nothing_passes_until_it_has_seen_enough) {
  FalseAlarmThreshold threshold(1e-3);
  threshold.learn(std::vector{1.0F, 2.0F, 90.0F}, 30);
  EXPECT_TRUE(std::isinf(threshold.threshold()));
}

}  // namespace
}  // namespace swathe::pipeline
