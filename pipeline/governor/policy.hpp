#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string_view>

#include "pipeline/governor/limits.hpp"

// The governor's policy, as pure functions. Times are seconds since the flight's start.
namespace swathe::pipeline {

inline constexpr double kNever = std::numeric_limits<double>::infinity();
/// Until the tiles flown tell better, a slow one is taken to last this share longer than the mean.
inline constexpr double kUsualJitter = 0.09;

/// Why the tier is as it is, or why a tile is not worked on now.
enum class Reason { room, line_rate, latency, power, temperature, energy, pinned };

std::string_view to_string(Reason reason);

struct TierCost {
  double accuracy = 0;
  double tile_s = 0;
  double active_w = 0;  ///< Above idle, while a tile is worked on.
};

/// What has been measured, and what follows from it for the near future.
struct LoadForecast {
  std::span<const TierCost> tiers;
  double now_s = 0;
  double idle_w = 0;
  double jitter = 0;      ///< A slow tile takes this share longer than the mean.
  double delivery_s = 0;  ///< From a finished tile to the outbox.
  /// Between a paced sensor's tiles. Nothing if the sensor waits for us, or has ended.
  std::optional<double> period_s = {};
  /// How many tiles' work each tile waits for, its own included: more than 1 if it is unpaced.
  double queue_tiles = 1;
  std::optional<double> temperature_c = {};
  double spent_j = 0;
  double deferred_tiles = 0;
  std::optional<double> coming_tiles = {};  ///< Still to be captured, where that is known.
};

/// The limit that a tier presses hardest, and how hard: it fits up to 1.
struct Utilisation {
  double share = 0;
  Reason reason = Reason::room;
};

Utilisation utilisation_of(const Limits& limits, const LoadForecast& forecast, std::size_t tier);

/// The share of the time that the temperature lets us work: all of it well below the limit, and
/// none at it.
double heat_share(const Limits& limits, std::optional<double> temperature_c);

/// Whether idling alone breaks the power limit, so that resting is of no use.
bool power_is_impossible(const Limits& limits, const LoadForecast& forecast);

/// The joules left for work, once those for idling until the flight's end are set aside.
double spare_j(const Limits& limits, const LoadForecast& forecast);

/// A tier, and the history that keeps it from flapping.
struct TierChoice {
  std::size_t tier = 0;
  Reason reason = Reason::room;
  double hold_s = 3;             ///< How long a better tier must have had room before it is tried.
  double room_since_s = kNever;  ///< Since when one has.
  double raised_s = -kNever;     ///< When this tier was tried, if it was reached from below.
  double raised_c = kNever;      ///< The temperature then.
  double retry_below_c = kNever;
};

/// Tier 0 if it fits, else the most accurate that fits, else the cheapest.
TierChoice first_tier(const Limits& limits, const LoadForecast& forecast);

/// Leaves a tier as soon as it does not fit. Goes back up only when nothing is deferred and the
/// better tier has fitted with a margin for a while, which grows each time that this fails.
TierChoice next_tier(const Limits& limits, const LoadForecast& forecast, TierChoice last);

/// What waits, and what may be spent on it.
struct Workload {
  std::optional<double> live_age_s = {};  ///< Of the oldest tile in the ring.
  bool can_catch_up = false;              ///< A deferred tile is at hand.
  double next_tile_s = kNever;            ///< How soon the sensor's next tile is due.
  double fetch_s = 0;                     ///< To read a deferred tile.
  bool can_defer = false;                 ///< The storage has room for a tile.
  double credit_j = 0;                    ///< Saved under the power limit; negative for a debt.
  double credit_s = 0;                    ///< Work time that the temperature allows, likewise.
};

struct Decision {
  enum class Action { work, catch_up, defer, rest, stop };

  Action action = Action::rest;
  Reason reason = Reason::room;
  double rest_s = kNever;  ///< Unless a tile comes first.
};

/// Live tiles come first. Deferred ones get only the time and the power that those leave.
Decision choose_action(const Limits& limits, const LoadForecast& forecast, std::size_t tier,
                       const Workload& workload);

}  // namespace swathe::pipeline
