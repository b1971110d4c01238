#include "hal/power/energy_counter.hpp"

#include <utility>

namespace swathe::hal {

std::optional<Reading> watts_from_counter(Reading joules, double range_j, const Clock& clock) {
  static constexpr std::chrono::seconds kLongestStill{2};
  const std::optional<double> first_j = joules();
  if (!first_j) return {};
  return [joules = std::move(joules), range_j, &clock, last_j = *first_j, last_read = clock.now(),
          last_change = clock.now()]() mutable -> std::optional<double> {
    const std::optional<double> now_j = joules();
    const std::chrono::nanoseconds now = clock.now();
    if (!now_j || now == last_read) return {};
    double used_j = *now_j - std::exchange(last_j, *now_j);
    if (used_j < 0) used_j += range_j;
    const std::chrono::duration<double> elapsed = now - std::exchange(last_read, now);
    // What it gathered while it stood still does not belong to this interval.
    const bool stood_still = now - last_change > kLongestStill + elapsed;
    if (used_j != 0) last_change = now;
    if (used_j < 0 || stood_still) return {};
    return used_j / elapsed.count();
  };
}

}  // namespace swathe::hal
