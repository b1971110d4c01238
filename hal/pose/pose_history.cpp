#include "hal/pose/pose_history.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace swathe::hal {
namespace {

constexpr double kTurnRad = 2 * std::numbers::pi;
constexpr double kTurnDeg = 360;
/// Beyond the ends, motion is carried on for this many steps between measurements, and then held.
constexpr double kMostStepsBeyond = 2;

/// `turn` is the step that changes nothing, or 0 if there is none.
double between(double from, double to, double share, double turn) {
  if (turn == 0) return from + share * (to - from);
  return std::remainder(from + share * std::remainder(to - from, turn), turn);
}

}  // namespace

Pose interpolate(const Pose& from, const Pose& to, double share) {
  const auto angle = [&](float Pose::* field) {
    return static_cast<float>(between(from.*field, to.*field, share, kTurnRad));
  };
  return {between(from.latitude_deg, to.latitude_deg, share, 0),
          between(from.longitude_deg, to.longitude_deg, share, kTurnDeg),
          static_cast<float>(between(from.altitude_m, to.altitude_m, share, 0)),
          angle(&Pose::roll_rad),
          angle(&Pose::pitch_rad),
          angle(&Pose::yaw_rad),
          from.stale || to.stale};
}

bool PoseHistory::add(Series& series, const Sample& sample) const {
  if (!series.empty() && sample.time <= series.back().time) return false;
  if (!std::isfinite(sample.values[0] + sample.values[1] + sample.values[2])) return false;
  if (series.size() == capacity_) series.pop_front();
  series.push_back(sample);
  return true;
}

void PoseHistory::clear() {
  positions_.clear();
  attitudes_.clear();
}

void PoseHistory::keep_only(double first, double last) {
  for (Series* series : {&positions_, &attitudes_}) {
    while (series->size() > 2 && (*series)[1].time < first) series->pop_front();
    while (series->size() > 2 && series->end()[-2].time > last) series->pop_back();
  }
}

/// The values at `time`, with the time of the nearest measurement.
PoseHistory::Sample PoseHistory::estimate(const Series& series, double time, const Values& turns) {
  if (series.size() == 1) return series[0];
  const auto after = std::clamp(std::ranges::lower_bound(series, time, {}, &Sample::time),
                                series.begin() + 1, series.end() - 1);
  const Sample& from = after[-1];
  const Sample& to = after[0];
  const double share = std::clamp((time - from.time) / (to.time - from.time), -kMostStepsBeyond,
                                  1 + kMostStepsBeyond);
  Sample result{share < 0.5 ? from.time : to.time};
  for (std::size_t i = 0; i < turns.size(); ++i) {
    result.values[i] = between(from.values[i], to.values[i], share, turns[i]);
  }
  return result;
}

std::optional<Pose> PoseHistory::at(double time, double reach) const {
  if (positions_.empty() || attitudes_.empty()) return std::nullopt;
  const auto [position_time, position] = estimate(positions_, time, {0, kTurnDeg, 0});
  const auto [attitude_time, attitude] = estimate(attitudes_, time, {kTurnRad, kTurnRad, kTurnRad});
  return Pose{std::clamp(position[0], -90.0, 90.0),
              position[1],
              static_cast<float>(position[2]),
              static_cast<float>(attitude[0]),
              static_cast<float>(attitude[1]),
              static_cast<float>(attitude[2]),
              std::max(std::abs(position_time - time), std::abs(attitude_time - time)) > reach};
}

std::optional<PoseHistory::Sample> PoseHistory::attitude_at(double time) const {
  if (attitudes_.empty()) return std::nullopt;
  return estimate(attitudes_, time, {kTurnRad, kTurnRad, kTurnRad});
}

double PoseHistory::first_stale_time(double first, double reach) const {
  const auto in_series = [&](const Series& series) {
    double time = first;
    for (const Sample& sample : series) {
      if (sample.time - reach > time) break;
      time = std::max(time, std::floor(sample.time + reach) + 1);
    }
    return time;
  };
  return std::min(in_series(positions_), in_series(attitudes_));
}

std::array<double, 2> PoseHistory::span() const {
  return {std::max(positions_.front().time, attitudes_.front().time),
          std::min(positions_.back().time, attitudes_.back().time)};
}

}  // namespace swathe::hal
