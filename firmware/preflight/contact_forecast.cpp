#include "firmware/preflight/contact_forecast.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace swathe::firmware {
namespace {

/// Of the time from 0 to `end_s`.
ContactForecast coverage_of(std::vector<hal::Interval> intervals, double end_s) {
  std::ranges::sort(intervals, {}, &hal::Interval::from_s);
  ContactForecast forecast{.share = 0};
  double covered_to_s = 0;
  for (const hal::Interval& interval : intervals) {
    const double from_s = std::clamp(interval.from_s, covered_to_s, end_s);
    const double to_s = std::clamp(interval.to_s, from_s, end_s);
    forecast.longest_gap_s = std::max(forecast.longest_gap_s, from_s - covered_to_s);
    if (to_s > from_s) forecast.share += (to_s - from_s) / end_s;
    covered_to_s = to_s;
  }
  return forecast;
}

}  // namespace

ContactForecast forecast_contacts(const hal::Timetable& contacts, double date_s) {
  if (contacts.intervals.empty()) return {};
  std::vector<hal::Interval> ahead;
  for (const auto& [from_s, to_s, dated] : contacts.intervals)
    ahead.push_back({from_s - (dated ? date_s : 0), to_s - (dated ? date_s : 0)});
  const double period_s = contacts.period_s;
  if (period_s == 0) {
    const double end_s = std::max(0.0, std::ranges::max(ahead, {}, &hal::Interval::to_s).to_s);
    ContactForecast forecast = coverage_of(ahead, end_s);
    forecast.over_after_s = end_s;
    return forecast;
  }

  // Two periods hold every gap whole.
  std::vector<hal::Interval> repeats;
  for (const hal::Interval& interval : ahead) {
    const double phase_s = interval.from_s - std::floor(interval.from_s / period_s) * period_s;
    for (const double from_s : {phase_s - period_s, phase_s, phase_s + period_s})
      repeats.push_back({from_s, from_s + interval.to_s - interval.from_s});
  }
  ContactForecast forecast = coverage_of(repeats, 2 * period_s);
  const double first_s = std::ranges::min(ahead, {}, &hal::Interval::from_s).from_s;
  forecast.longest_gap_s = std::max(forecast.longest_gap_s, first_s);
  return forecast;
}

}  // namespace swathe::firmware
