#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <random>
#include <vector>

#include "hal/clock/clock.hpp"
#include "hal/power/meters.hpp"

namespace swathe::sim {

/// Time that passes only when it is slept through. For one thread.
class VirtualClock final : public hal::Clock {
 public:
  std::chrono::nanoseconds now() const override { return now_; }
  void sleep_until(std::chrono::nanoseconds time) override { now_ = std::max(now_, time); }

 private:
  std::chrono::nanoseconds now_{};
};

struct PlantTier {
  double tile_s = 0;
  double active_w = 0;
};

/// The truth about a simulated computer. Any of it may be changed as it runs.
struct PlantOptions {
  std::vector<PlantTier> tiers;
  double idle_w = 5;
  double jitter = 0.08;  ///< Each tile's time strays by up to this share.

  double ambient_c = 25;
  double degrees_per_watt = 2;
  double cooling_s = 30;  ///< The time constant.
  /// Above this the chip halves its clock, until it is five degrees cooler.
  double throttle_c = 99;

  double sensor_lag_s = 0.4;  ///< The time constant of both sensors.
  double meter_noise = 0.02;
  bool meter_works = true;
  bool thermometer_works = true;
};

/// A computer's power and heat, and sensors that see them late, ten times a second.
class Plant {
 public:
  Plant(PlantOptions truth, unsigned seed);

  /// Lets a few milliseconds pass, working on `tier` or idling.
  void advance(double seconds, std::optional<std::size_t> tier);

  /// How much work, in seconds at full clock, the next tile on `tier` is.
  double draw_work_s(std::size_t tier);
  /// The share of its full clock that the chip runs at.
  double speed() const { return throttled_ ? 0.5 : 1; }

  double joules() const { return joules_; }
  double temperature_c() const { return temperature_c_; }
  const hal::MeterReadings& readings() const { return readings_; }

  PlantOptions options;

 private:
  double noisy(double value, double share);
  void poll();

  std::mt19937 random_;
  double joules_ = 0;
  double temperature_c_;
  bool throttled_ = false;
  double seen_w_;
  double seen_c_;
  double since_poll_s_ = 0;
  hal::MeterReadings readings_;
};

}  // namespace swathe::sim
