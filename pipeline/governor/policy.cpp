#include "pipeline/governor/policy.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace swathe::pipeline {
namespace {

/// A queue that is served at exactly its arrival rate never recovers from a hiccup.
constexpr double kMostLoad = 0.95;
/// A better tier is tried up to this utilisation, and any is left above 1.
constexpr double kEntryUtilisation = 0.85;
/// Work slows down over this many degrees below the limit.
constexpr double kHeatBandC = 5;
constexpr double kLongestHoldS = 240;
/// Heat takes about this long to show what a tier does.
constexpr double kHeatHoldS = 30;
/// A tier that proved too hot is tried again only from a start this much cooler.
constexpr double kCoolerC = 3;
/// A tier that is left this soon after it was tried has failed.
constexpr double kProbationS = 120;

double ratio(double need, double supply) {
  return supply > 0 ? need / supply : kNever;
}

double deadline_s(const Limits& limits) {
  return limits.latency_ms.value_or(kNever) / 1000;
}

double latency_s(const LoadForecast& forecast, std::size_t tier) {
  return forecast.tiers[tier].tile_s * (forecast.queue_tiles + forecast.jitter) +
         forecast.delivery_s;
}

/// How long the sensor will go on; 0 if that is unknown, or if it waits for us.
double remaining_s(const Limits& limits, const LoadForecast& forecast) {
  if (!forecast.period_s) return 0;
  if (limits.duration_s) return std::max(0.0, *limits.duration_s - forecast.now_s);
  return forecast.coming_tiles.value_or(0) * *forecast.period_s;
}

double energy_utilisation(const Limits& limits, const LoadForecast& forecast,
                          const TierCost& cost) {
  if (forecast.period_s) {
    const double tiles =
        remaining_s(limits, forecast) / *forecast.period_s + forecast.deferred_tiles;
    return ratio(tiles * cost.tile_s * cost.active_w, spare_j(limits, forecast));
  }
  // The flight lasts as long as its work, and the rests that a power limit puts between.
  const double tiles = forecast.coming_tiles.value_or(0) + forecast.deferred_tiles;
  const double headroom_w = limits.power_w.value_or(kNever) - forecast.idle_w;
  const double stretch = headroom_w > 0 ? std::max(1.0, cost.active_w / headroom_w) : 1;
  return ratio(tiles * cost.tile_s * (cost.active_w + stretch * forecast.idle_w),
               spare_j(limits, forecast));
}

bool is_better(const LoadForecast& forecast, std::size_t a, std::size_t b) {
  const auto rank = [&forecast](std::size_t tier) {
    return std::tuple(tier == 0, forecast.tiers[tier].accuracy, tier);
  };
  return rank(a) > rank(b);
}

std::optional<std::size_t> best_within(const Limits& limits, const LoadForecast& forecast,
                                       double most) {
  std::optional<std::size_t> best;
  for (std::size_t tier = 0; tier < forecast.tiers.size(); ++tier) {
    if (utilisation_of(limits, forecast, tier).share > most) continue;
    if (!best || is_better(forecast, tier, *best)) best = tier;
  }
  return best;
}

/// The tier to fly instead of one that does not fit.
std::size_t fallback_from(const Limits& limits, const LoadForecast& forecast, std::size_t tier) {
  if (const auto best = best_within(limits, forecast, 1)) return *best;
  const auto cheapest = std::ranges::min_element(forecast.tiers, {}, &TierCost::tile_s);
  // Tiers of nearly equal cost would otherwise take turns.
  const bool saves = cheapest->tile_s < kEntryUtilisation * forecast.tiers[tier].tile_s;
  return saves ? static_cast<std::size_t>(cheapest - forecast.tiers.begin()) : tier;
}

TierChoice step_down(const TierChoice& last, std::size_t tier, Reason reason, double now_s) {
  TierChoice lower{tier, reason};
  if (last.raised_s == -kNever) {  // Still on the way down.
    lower.hold_s = last.hold_s;
    lower.retry_below_c = last.retry_below_c;
  } else if (now_s - last.raised_s < kProbationS) {
    if (reason == Reason::temperature) {
      lower.retry_below_c = last.raised_c - kCoolerC;
    } else {
      lower.hold_s = std::min(4 * last.hold_s, kLongestHoldS);
    }
  }
  if (reason == Reason::temperature) lower.hold_s = std::max(lower.hold_s, kHeatHoldS);
  return lower;
}

/// A rest that pays off the debts of power and heat.
Decision rest_for(const Limits& limits, const LoadForecast& forecast, double credit_j,
                  double credit_s) {
  Decision rest{.rest_s = 0};
  if (limits.power_w && credit_j < 0 && !power_is_impossible(limits, forecast)) {
    rest = {Decision::Action::rest, Reason::power, -credit_j / (*limits.power_w - forecast.idle_w)};
  }
  const double share = heat_share(limits, forecast.temperature_c);
  const double cooling_s = share < 1 ? ratio(-credit_s, share) : 0;
  if (cooling_s > rest.rest_s) rest = {Decision::Action::rest, Reason::temperature, cooling_s};
  return rest;
}

Decision live_action(const Limits& limits, const LoadForecast& forecast, std::size_t tier,
                     const Workload& workload) {
  const Decision rest = rest_for(limits, forecast, workload.credit_j, workload.credit_s);
  const Decision go_on = rest.rest_s > 0 ? rest : Decision{Decision::Action::work};
  if (!forecast.period_s) return go_on;

  // Deferring cannot help with a deadline that no tile could meet.
  const double slack_s = deadline_s(limits) - latency_s(forecast, tier);
  const double wait_s = *workload.live_age_s + rest.rest_s;
  const bool late = slack_s > 0 && wait_s > slack_s;
  const bool blocks_ring = rest.rest_s > *forecast.period_s;
  // Without storage a tile is given up only if one must be; after a mere hiccup it is just late.
  const bool overloaded = rest.rest_s > 0 || forecast.tiers[tier].tile_s > *forecast.period_s;
  if (!(late || blocks_ring) || !(workload.can_defer || overloaded)) return go_on;
  return {Decision::Action::defer, rest.rest_s > 0 ? rest.reason : Reason::latency};
}

Decision deferred_action(const Limits& limits, const LoadForecast& forecast, std::size_t tier,
                         const Workload& workload) {
  const Decision rest = rest_for(limits, forecast, workload.credit_j, workload.credit_s);
  if (rest.rest_s > 0) return rest;
  if (!forecast.period_s) return {Decision::Action::catch_up};

  // The next live tile must find the processor free, and the debts paid, in time for its deadline.
  const TierCost& cost = forecast.tiers[tier];
  const Decision rest_after =
      rest_for(limits, forecast, workload.credit_j - cost.tile_s * cost.active_w,
               workload.credit_s - cost.tile_s);
  const double busy_s = workload.fetch_s + cost.tile_s * (1 + forecast.jitter);
  const double slack_s =
      std::clamp(deadline_s(limits) - latency_s(forecast, tier), 0.0, *forecast.period_s);
  if (std::max(busy_s, rest_after.rest_s) > workload.next_tile_s + slack_s) return {};
  return {Decision::Action::catch_up};
}

}  // namespace

std::string_view to_string(Reason reason) {
  constexpr std::array<std::string_view, 7> kNames{"room",        "line_rate", "latency", "power",
                                                   "temperature", "energy",    "pinned"};
  return kNames[static_cast<std::size_t>(reason)];
}

double heat_share(const Limits& limits, std::optional<double> temperature_c) {
  if (!limits.temperature_c || !temperature_c) return 1;
  return std::clamp((*limits.temperature_c - *temperature_c) / kHeatBandC, 0.0, 1.0);
}

bool power_is_impossible(const Limits& limits, const LoadForecast& forecast) {
  return limits.power_w && *limits.power_w <= forecast.idle_w;
}

double spare_j(const Limits& limits, const LoadForecast& forecast) {
  if (!limits.energy_j) return kNever;
  const double ahead_s = remaining_s(limits, forecast);
  // If the joules could not even last an idle flight, they are better spent on maps.
  const bool can_last = forecast.idle_w * (forecast.now_s + ahead_s) < *limits.energy_j;
  return *limits.energy_j - forecast.spent_j - (can_last ? forecast.idle_w * ahead_s : 0);
}

Utilisation utilisation_of(const Limits& limits, const LoadForecast& forecast, std::size_t tier) {
  const TierCost& cost = forecast.tiers[tier];
  Utilisation worst;
  const auto weigh = [&worst](double share, Reason reason) {
    if (share > worst.share) worst = {share, reason};
  };
  if (power_is_impossible(limits, forecast)) weigh(kNever, Reason::power);
  if (forecast.period_s) {
    const double load = cost.tile_s / *forecast.period_s;
    weigh(load / kMostLoad, Reason::line_rate);
    weigh(ratio(load, heat_share(limits, forecast.temperature_c)), Reason::temperature);
    weigh(ratio(load * cost.active_w, limits.power_w.value_or(kNever) - forecast.idle_w),
          Reason::power);
  }
  weigh(latency_s(forecast, tier) / deadline_s(limits), Reason::latency);
  weigh(energy_utilisation(limits, forecast, cost), Reason::energy);
  return worst;
}

TierChoice first_tier(const Limits& limits, const LoadForecast& forecast) {
  const Utilisation full = utilisation_of(limits, forecast, 0);
  if (full.share <= 1) return {};
  return {fallback_from(limits, forecast, 0), full.reason};
}

TierChoice next_tier(const Limits& limits, const LoadForecast& forecast, TierChoice last) {
  const Utilisation utilisation = utilisation_of(limits, forecast, last.tier);
  if (utilisation.share > 1) {
    const std::size_t fallback = fallback_from(limits, forecast, last.tier);
    last.room_since_s = kNever;
    return fallback == last.tier ? last
                                 : step_down(last, fallback, utilisation.reason, forecast.now_s);
  }

  const std::size_t best = best_within(limits, forecast, kEntryUtilisation).value_or(last.tier);
  const bool catching_up = forecast.period_s && forecast.deferred_tiles > 0;
  if (catching_up || forecast.temperature_c > last.retry_below_c ||
      !is_better(forecast, best, last.tier)) {
    last.room_since_s = kNever;
    return last;
  }
  last.room_since_s = std::min(last.room_since_s, forecast.now_s);
  if (forecast.now_s - last.room_since_s < last.hold_s) return last;
  return {.tier = best,
          .hold_s = last.hold_s,
          .raised_s = forecast.now_s,
          .raised_c = forecast.temperature_c.value_or(kNever)};
}

Decision choose_action(const Limits& limits, const LoadForecast& forecast, std::size_t tier,
                       const Workload& workload) {
  const TierCost& cost = forecast.tiers[tier];
  const double tile_j = cost.tile_s * (1 + forecast.jitter) * (forecast.idle_w + cost.active_w);
  if (spare_j(limits, forecast) < tile_j) {
    // What was set aside for idling lets the rest of the flight be recorded.
    const bool spent = *limits.energy_j - forecast.spent_j < tile_j;
    if (spent) return {Decision::Action::stop, Reason::energy};
    return {workload.live_age_s ? Decision::Action::defer : Decision::Action::rest, Reason::energy};
  }
  if (workload.live_age_s) return live_action(limits, forecast, tier, workload);
  if (workload.can_catch_up) return deferred_action(limits, forecast, tier, workload);
  return {};
}

}  // namespace swathe::pipeline
