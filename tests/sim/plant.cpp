#include "tests/sim/plant.hpp"

#include <cmath>
#include <utility>

namespace swathe::sim {
namespace {

constexpr double kPollS = 0.1;
constexpr double kThrottleBandC = 5;

void approach(double& value, double target, double seconds, double time_constant_s) {
  value += (target - value) * (time_constant_s > 0 ? -std::expm1(-seconds / time_constant_s) : 1);
}

}  // namespace

Plant::Plant(PlantOptions truth, unsigned seed)
    : options(std::move(truth)),
      random_(seed),
      temperature_c_(options.ambient_c + options.degrees_per_watt * options.idle_w),
      seen_w_(options.idle_w),
      seen_c_(temperature_c_) {
  poll();
}

void Plant::advance(double seconds, std::optional<std::size_t> tier) {
  const double watts = options.idle_w + (tier ? speed() * options.tiers[*tier].active_w : 0);
  joules_ += watts * seconds;
  approach(temperature_c_, options.ambient_c + options.degrees_per_watt * watts, seconds,
           options.cooling_s);
  throttled_ = temperature_c_ > options.throttle_c - (throttled_ ? kThrottleBandC : 0);

  approach(seen_w_, watts, seconds, options.sensor_lag_s);
  approach(seen_c_, temperature_c_, seconds, options.sensor_lag_s);
  if (hal::GaugeSample& power = readings_.power_w; power.value) {
    power.integral += *power.value * seconds;
    power.covered_s += seconds;
  }
  since_poll_s_ += seconds;
  if (since_poll_s_ >= kPollS) poll();
}

double Plant::draw_work_s(std::size_t tier) {
  return noisy(options.tiers[tier].tile_s, options.jitter);
}

double Plant::noisy(double value, double share) {
  // The standard distributions differ between libraries; the engine does not.
  return value * (1 + share * (2 * static_cast<double>(random_()) / std::mt19937::max() - 1));
}

void Plant::poll() {
  since_poll_s_ = 0;
  readings_.power_w.value.reset();
  readings_.temperature_c.reset();
  if (options.meter_works) readings_.power_w.value = noisy(seen_w_, options.meter_noise);
  if (options.thermometer_works) readings_.temperature_c = seen_c_;
}

}  // namespace swathe::sim
