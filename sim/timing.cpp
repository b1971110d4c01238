#include "sim/timing.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "config/sections.hpp"
#include "hal/clock/clock.hpp"
#include "hal/text/text.hpp"

namespace swathe::sim {
namespace {

Moments edges_of(const Spans& spans, double hal::Interval::* edge) {
  std::vector<double> times_s;
  for (const hal::Interval& interval : spans.intervals) times_s.push_back(interval.*edge);
  return Moments(std::move(times_s));
}

}  // namespace

Moments::Moments(std::vector<double> times_s) : times_s_(std::move(times_s)) {
  std::ranges::sort(times_s_, std::greater());
}

bool Moments::take_due(std::chrono::nanoseconds now) {
  if (times_s_.empty() || times_s_.back() > seconds_in(now)) return false;
  times_s_.pop_back();
  return true;
}

bool Spans::contain(std::chrono::nanoseconds time) const {
  return std::ranges::any_of(intervals, [time_s = seconds_in(time)](const hal::Interval& interval) {
    return time_s >= interval.from_s && time_s < interval.to_s;
  });
}

Moments Spans::starts() const {
  return edges_of(*this, &hal::Interval::from_s);
}

Moments Spans::ends() const {
  return edges_of(*this, &hal::Interval::to_s);
}

void read_times(config::Settings& settings, const std::string& key, Moments& moments) {
  settings.custom(key, "", "a time in seconds, or a list of them", [&](const auto& setting) {
    std::vector<double> times_s;
    for (const std::string_view item : hal::split(config::items_of(setting.text), ",")) {
      times_s.push_back(hal::parse_number(item).value_or(-1));
      if (!(times_s.back() >= 0)) return false;
    }
    moments = Moments(std::move(times_s));
    return true;
  });
}

void read_times(config::Settings& settings, const std::string& key, Spans& spans) {
  settings.custom(key, "", "FROM/TO in seconds, or a list of them", [&](const auto& setting) {
    const auto intervals = hal::parse_intervals(config::items_of(setting.text));
    spans.intervals = intervals.value_or(spans.intervals);
    return intervals && std::ranges::none_of(*intervals, &hal::Interval::dated);
  });
}

void ScenarioClock::start() {
  if (start_.load() == kNotYet) start_ = hal::monotonic_clock().now();
}

std::chrono::nanoseconds ScenarioClock::now() const {
  return at(hal::monotonic_clock().now());
}

std::chrono::nanoseconds ScenarioClock::at(std::chrono::nanoseconds moment) const {
  return moment - std::min(moment, start_.load());
}

}  // namespace swathe::sim
