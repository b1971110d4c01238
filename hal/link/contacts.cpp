#include "hal/link/contacts.hpp"

#include <algorithm>
#include <cmath>

#include "hal/text/date.hpp"
#include "hal/text/text.hpp"

namespace swathe::hal {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kMostS = 1e9;

}  // namespace

std::optional<std::vector<Interval>> parse_intervals(std::string_view text) {
  std::vector<Interval> intervals;
  for (const std::string_view item : split(text, ",")) {
    const std::vector<std::string_view> ends = split(item, "/");
    if (ends.size() != 2) return {};
    const bool dated = ends[0].ends_with('Z');
    const auto parse = dated ? parse_utc_date : parse_number;
    const std::optional<double> from = parse(ends[0]);
    const std::optional<double> to = parse(ends[1]);
    if (!from || !to || !(*from >= 0 && *from < *to) || (!dated && *to > kMostS)) return {};
    intervals.push_back({*from, *to, dated});
  }
  return intervals;
}

Timetable::State Timetable::at(std::chrono::nanoseconds since_start,
                               std::chrono::nanoseconds since_1970) const {
  State state;
  for (const auto& [from_s, to_s, dated] : intervals) {
    double into_s = Seconds(dated ? since_1970 : since_start).count() - from_s;
    if (period_s > 0 && into_s > 0) into_s = std::fmod(into_s, period_s);
    const bool inside = into_s >= 0 && into_s < to_s - from_s;
    double lasts_s = period_s > 0 ? period_s - into_s : kMostS;
    if (inside) lasts_s = to_s - from_s - into_s;
    if (into_s < 0) lasts_s = -into_s;
    // The date may be set at any moment, as when a GPS receiver gets its fix.
    lasts_s = std::min(lasts_s, dated ? 1 : kMostS);
    state.inside = state.inside || inside;
    state.lasts =
        std::min(state.lasts, std::chrono::ceil<std::chrono::nanoseconds>(Seconds(lasts_s)));
  }
  return state;
}

}  // namespace swathe::hal
