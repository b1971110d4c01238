#include "firmware/flight_forecast.hpp"

#include <algorithm>
#include <cmath>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

using hal::format_number;
using kernels::join_text;
using pipeline::Limits;
using pipeline::LoadForecast;
using pipeline::Reason;

/// Advice leaves this much room for the next measurement to differ.
constexpr double kMargin = 1.1;

std::string at_least(double value) {
  return format_number(std::ceil(value * 10) / 10);
}

std::string at_most(double value) {
  return format_number(value < 10 ? std::floor(value * 1000) / 1000 : std::floor(value));
}

double busy_share(const LoadForecast& load, std::size_t tier) {
  return load.period_s ? std::min(1.0, load.tiers[tier].tile_s / *load.period_s) : 1;
}

std::string latency_objection(const Limits& limits, double share, std::size_t tile_lines) {
  const auto lines = static_cast<std::size_t>(static_cast<double>(tile_lines) / share / kMargin);
  return join_text("budget.latency_ms is ", format_number(*limits.latency_ms),
                   ", but a tile takes longer; raise it to ",
                   at_least(*limits.latency_ms * share * kMargin),
                   lines > 0 ? join_text(", or lower tile.lines to ", lines) : "");
}

std::string power_objection(const Limits& limits, const LoadForecast& load, std::size_t tier) {
  const double work_w = busy_share(load, tier) * load.tiers[tier].active_w;
  const std::string start = join_text("budget.power_w is ", format_number(*limits.power_w));
  if (!load.period_s) {
    return join_text(start, ", but idling alone takes ", at_least(load.idle_w), " W");
  }
  return join_text(start, ", but idling takes ", at_least(load.idle_w),
                   " W and the work at this line rate ", at_least(work_w), " more; raise it to ",
                   at_least(load.idle_w + work_w * kMargin));
}

std::string energy_objection(Limits limits, const LoadForecast& load, std::size_t tier) {
  const double given_j = *limits.energy_j;
  for (pipeline::Utilisation utilisation{2, Reason::energy};
       utilisation.reason == Reason::energy && utilisation.share > 1 &&
       std::isfinite(*limits.energy_j);
       utilisation = pipeline::utilisation_of(limits, load, tier)) {
    *limits.energy_j *= kMargin;
  }
  return join_text("budget.energy_j is ", format_number(given_j),
                   ", but the flight takes more; raise it to ", at_least(*limits.energy_j));
}

std::string objection_to(const Limits& limits, const LoadForecast& load, std::size_t tier,
                         const Demand& demand, std::size_t tile_lines) {
  const auto [share, reason] = pipeline::utilisation_of(limits, load, tier);
  if (share <= 1) return {};
  if (reason == Reason::latency) return latency_objection(limits, share, tile_lines);
  if (reason == Reason::power) return power_objection(limits, load, tier);
  if (reason == Reason::energy) return energy_objection(limits, load, tier);
  if (reason == Reason::temperature) {
    return join_text("budget.temperature_c is ", format_number(*limits.temperature_c),
                     ", and the board is at ", at_least(*demand.temperature_c), " already");
  }
  return join_text("sensor.line_rate_hz is ", format_number(demand.line_rate_hz),
                   ", but tiles would pile up; lower it to ",
                   at_most(demand.line_rate_hz / share / kMargin));
}

}  // namespace

Forecast forecast_flight(const TierMeasurements& measurements, const FlightPlan& plan,
                         const pipeline::GovernorSettings& governor, const Demand& demand) {
  const auto tile_lines = static_cast<double>(plan.format.lines);
  LoadForecast load{.tiers = measurements.tiers,
                    .idle_w = measurements.idle_w,
                    .jitter = pipeline::kUsualJitter,
                    .temperature_c = demand.temperature_c};
  if (demand.line_rate_hz > 0) {
    load.period_s = tile_lines / demand.line_rate_hz;
  } else {
    load.queue_tiles = static_cast<double>(plan.ring_tiles);
  }
  if (demand.lines) load.coming_tiles = static_cast<double>(*demand.lines) / tile_lines;

  const Limits& limits = governor.limits;
  Forecast forecast{.tiers = {},
                    .tier = governor.pinned_tier.value_or(pipeline::first_tier(limits, load).tier),
                    .idle_w = measurements.idle_w,
                    .source = measurements.source};
  for (std::size_t tier = 0; tier < measurements.tiers.size(); ++tier) {
    const pipeline::TierCost& cost = measurements.tiers[tier];
    forecast.tiers.push_back({1000 * cost.tile_s, tile_lines / cost.tile_s,
                              measurements.idle_w + busy_share(load, tier) * cost.active_w,
                              pipeline::utilisation_of(limits, load, tier)});
  }
  forecast.objection = objection_to(limits, load, forecast.tier, demand, plan.format.lines);
  return forecast;
}

}  // namespace swathe::firmware
