#include "pipeline/governor/power_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace swathe::pipeline {
namespace {

using hal::EnergySource;

/// Meters update about ten times a second, so shorter means are mostly noise.
constexpr double kIntervalS = 1;
constexpr double kEnoughCoverage = 0.95;

// Standard deviations, as shares of the measured draw.
constexpr double kNoise = 0.05;
constexpr double kFirstIdle = 1;
constexpr double kFirstActive = 2;
constexpr double kFirstTier = 0.1;  // Of one tier from the others.
constexpr double kIdleDrift = 0.004;
constexpr double kActiveDrift = 0.03;
constexpr double kTierDrift = 0.005;

double squared(double value) {
  return value * value;
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

PowerFit::PowerFit(const hal::PowerPrior& prior, std::size_t tiers)
    : prior_(prior),
      source_(std::min(prior.source, EnergySource::modelled)),
      watts_(1 + tiers, prior.active_w),
      seen_share_(1 + tiers),
      seen_s_(1 + tiers),
      gain_(1 + tiers),
      covariance_((1 + tiers) * (1 + tiers)),
      recent_w_(prior.idle_w) {
  watts_[0] = prior.idle_w;
  seen_share_[0] = 1;
}

double PowerFit::advance(double seconds, std::optional<std::size_t> tier,
                         const hal::GaugeSample& sample) {
  const double lag_s = prior_.lag_s;
  const double settled = lag_s > 0 ? -std::expm1(-seconds / lag_s) : 1;
  for (std::size_t i = 0; i < watts_.size(); ++i) {
    const double share = i == 0 || tier == i - 1 ? 1 : 0;
    seen_s_[i] += share * seconds + (seen_share_[i] - share) * lag_s * settled;
    seen_share_[i] += (share - seen_share_[i]) * settled;
  }

  const hal::GaugeSample last = last_sample_.value_or(sample);
  last_sample_ = sample;
  const double model_w = idle_w() + (tier ? active_w(*tier) : 0);
  const double meter_s = sample.covered_s - last.covered_s;
  for (Sums* sums : {&interval_, &total_}) {
    sums->seconds += seconds;
    sums->model_j += model_w * seconds;
    sums->meter_j += sample.integral - last.integral;
    sums->meter_s += meter_s;
    if (!sample.value || !last.value)
      sums->unmetered_j += model_w * std::max(0.0, seconds - meter_s);
  }
  return model_w * seconds + (interval_.seconds >= kIntervalS ? close_interval() : 0);
}

void PowerFit::calibrate(std::optional<std::size_t> tier, double measured_w) {
  if (measured_w <= 0) return;
  for (std::size_t i = 0; i < watts_.size(); ++i) seen_s_[i] = i == 0 || tier == i - 1 ? 1 : 0;
  correct(measured_w);
  std::ranges::fill(seen_s_, 0);
  interval_ = {};
  source_ = EnergySource::measured;
}

double PowerFit::close_interval() {
  const Sums sums = std::exchange(interval_, {});
  double missed_j = 0;
  if (sums.meter_s >= kEnoughCoverage * sums.seconds && sums.meter_j > 0) {
    source_ = EnergySource::measured;
    recent_w_ = sums.meter_j / sums.meter_s;
    for (double& seen : seen_s_) seen /= sums.seconds;
    missed_j = correct(recent_w_) * sums.seconds;
  } else {
    source_ = std::min(source_, EnergySource::modelled);
    recent_w_ = sums.model_j / sums.seconds;
  }
  std::ranges::fill(seen_s_, 0);
  return missed_j;
}

double& PowerFit::covariance(std::size_t row, std::size_t column) {
  return covariance_[row * watts_.size() + column];
}

double PowerFit::correct(double measured_w) {
  const double error_w = measured_w - dot(watts_, seen_s_);
  const std::size_t size = watts_.size();
  const bool first = !std::exchange(fitted_, true);
  covariance(0, 0) += squared(measured_w * (first ? kFirstIdle : kIdleDrift));
  for (std::size_t i = 1; i < size; ++i) {
    covariance(i, i) += squared(measured_w * (first ? kFirstTier : kTierDrift));
    for (std::size_t j = 1; j < size; ++j) {
      covariance(i, j) += squared(measured_w * (first ? kFirstActive : kActiveDrift));
    }
  }

  for (std::size_t i = 0; i < size; ++i) {
    gain_[i] = std::inner_product(seen_s_.begin(), seen_s_.end(), &covariance(i, 0), 0.0);
  }
  const double variance = dot(gain_, seen_s_) + squared(measured_w * kNoise);
  for (std::size_t i = 0; i < size; ++i) {
    watts_[i] += gain_[i] * error_w / variance;
    // Work that seemed to cost nothing would never be paced.
    watts_[i] = std::max(watts_[i], i == 0 ? 0 : 0.01 * measured_w);
    for (std::size_t j = 0; j < size; ++j) covariance(i, j) -= gain_[i] * gain_[j] / variance;
  }
  return error_w;
}

Energy PowerFit::total() const {
  const bool metered = total_.meter_s > 0 && total_.meter_s >= kEnoughCoverage * total_.seconds;
  return {total_.meter_j + total_.unmetered_j, total_.seconds,
          std::min(prior_.source, metered ? EnergySource::measured : EnergySource::modelled)};
}

}  // namespace swathe::pipeline
