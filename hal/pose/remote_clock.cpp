#include "hal/pose/remote_clock.hpp"

#include <algorithm>
#include <cmath>

namespace swathe::hal {
namespace {

constexpr double kSlotS = 0.1;
constexpr std::size_t kKeptArrivals = 100;
constexpr std::size_t kKeptFits = 3300;
constexpr std::size_t kArrivalsForSlope = 10;
/// This many late arrivals on a line of their own are a jump of the clock.
constexpr std::ptrdiff_t kArrivalsForStep = 30;
/// This many late arrivals in a row put the line in doubt.
constexpr int kLateRunWhenSteady = 3;
constexpr int kLateRunWithJitter = 15;

constexpr double kPromptS = 0.05;
constexpr double kSteadyS = 0.01;
constexpr double kLateS = 1;
/// A time is judged with the arrivals of this long after it.
constexpr double kHindsightS = 1;
/// Real links put messages out of order by over a second.
constexpr double kMostDisorderS = 5;

bool in_one_slot(double first_s, double second_s) {
  return std::floor(first_s / kSlotS) == std::floor(second_s / kSlotS);
}

}  // namespace

double RemoteClock::Line::offset_at(double local_s) const {
  return through.offset_s + slope * (local_s - through.local_s);
}

double RemoteClock::Line::delay_of(const Arrival& arrival) const {
  return (arrival.offset_s - offset_at(arrival.local_s)) / std::max(1 - slope, 1.0);
}

bool RemoteClock::Line::is_prompt(const Arrival& arrival) const {
  return delay_of(arrival) < kPromptS;
}

RemoteClock::Stamp RemoteClock::note(std::uint32_t boot_ms, double now_s) {
  const auto step_ms = static_cast<std::int32_t>(boot_ms - static_cast<std::uint32_t>(newest_ms_));
  const double back_s = -1e-3 * step_ms;
  const bool booted_since_latest = boot_ms * 1e-3 < now_s - latest_.local_s + kLateS;
  const bool restarted = !fits_.empty() && back_s > (booted_since_latest ? kLateS : kMostDisorderS);
  if (restarted) *this = {};
  if (!fits_.empty() && step_ms <= 0) return {static_cast<double>(newest_ms_ + step_ms) * 1e-3};

  if (fits_.empty()) stepped_s_ = now_s - kSlotS;
  newest_ms_ = fits_.empty() ? boot_ms : newest_ms_ + step_ms;
  latest_ = {now_s, now_s - newest_s()};
  if (now_s > link_blamed_until_s_ || fits_.back().line.is_prompt(latest_)) add(latest_);
  return {newest_s(), restarted};
}

void RemoteClock::blame_link_until(double local_s) {
  if (fits_.empty()) return;
  link_blamed_until_s_ = local_s;
  arrivals_.erase(late_tail(fits_.back().line), arrivals_.end());
  fits_.back().certain_until_s = kForever;
}

void RemoteClock::add(const Arrival& arrival) {
  if (!arrivals_.empty() && in_one_slot(arrival.local_s, arrivals_.back().local_s)) {
    if (arrival.offset_s >= arrivals_.back().offset_s) return;
    arrivals_.pop_back();
    fits_.pop_back();
  }
  if (arrivals_.size() == kKeptArrivals) arrivals_.erase(arrivals_.begin());
  if (fits_.size() == kKeptFits) fits_.pop_front();
  arrivals_.push_back(arrival);
  refit();
}

void RemoteClock::refit() {
  Fit fit = fit_to(arrivals_);
  if (const auto tail = late_tail(fit.line); arrivals_.end() - tail >= kArrivalsForStep) {
    if (const Fit after_step = fit_to({tail, arrivals_.end()}); after_step.steady) {
      fit = after_step;
      stepped_s_ = tail->local_s;
      arrivals_.erase(arrivals_.begin(), tail);
    }
  }
  fit.certain_from_s = std::max(fit.certain_from_s, stepped_s_);
  fits_.push_back(fit);
}

RemoteClock::Arrivals::iterator RemoteClock::late_tail(const Line& line) {
  const auto is_prompt = [&](const Arrival& arrival) { return line.is_prompt(arrival); };
  return std::find_if(arrivals_.rbegin(), arrivals_.rend(), is_prompt).base();
}

/// The edge that spans their mean time is the line under all of them that is nearest to them.
RemoteClock::Line RemoteClock::lower_hull_edge(const Arrivals& arrivals) {
  const auto slope = [](const Arrival& from, const Arrival& to) {
    return (to.offset_s - from.offset_s) / (to.local_s - from.local_s);
  };
  Arrivals hull;
  double mean_s = 0;
  for (const Arrival& next : arrivals) {
    while (hull.size() >= 2 && slope(hull.end()[-2], hull.back()) >= slope(hull.back(), next)) {
      hull.pop_back();
    }
    hull.push_back(next);
    mean_s += next.local_s / static_cast<double>(arrivals.size());
  }
  if (hull.size() == 1) return {hull[0]};
  const auto to =
      std::ranges::lower_bound(hull.begin() + 1, hull.end() - 1, mean_s, {}, &Arrival::local_s);
  return {*to, slope(to[-1], *to)};
}

RemoteClock::Fit RemoteClock::fit_to(const Arrivals& arrivals) {
  const auto median_delay = [&](const Line& line) {
    std::vector<double> delays;
    delays.reserve(arrivals.size());
    for (const Arrival& arrival : arrivals) delays.push_back(line.delay_of(arrival));
    const auto middle = delays.begin() + std::ssize(delays) / 2;
    std::ranges::nth_element(delays, middle);
    return *middle;
  };
  const Line level{std::ranges::min(arrivals, {}, &Arrival::offset_s)};
  const Line sloped = lower_hull_edge(arrivals);
  const double level_s = median_delay(level);
  const double sloped_s = median_delay(sloped);
  const bool slopes =
      arrivals.size() >= kArrivalsForSlope && level_s > std::max(4 * sloped_s, kSteadyS / 2);
  Fit fit{slopes ? sloped : level, std::min(level_s, sloped_s) < kSteadyS, arrivals.back().local_s};

  const int doubtful_run = fit.steady ? kLateRunWhenSteady : kLateRunWithJitter;
  std::optional<double> prompt_s;
  int run = 0;
  for (const Arrival& arrival : arrivals) {
    if (!fit.line.is_prompt(arrival)) {
      ++run;
      continue;
    }
    // Between two arrivals on a level line, only the link can have been slow.
    if (run >= doubtful_run && (slopes || !prompt_s)) fit.certain_from_s = arrival.local_s;
    prompt_s = arrival.local_s;
    run = 0;
  }
  if (run >= doubtful_run) fit.certain_until_s = prompt_s.value_or(-kForever);
  return fit;
}

std::optional<RemoteClock::Reading> RemoteClock::at(double local_s) const {
  if (fits_.empty()) return std::nullopt;
  const auto first_from = [&](double time_s) -> const Fit& {
    return *std::ranges::lower_bound(fits_.begin(), fits_.end() - 1, time_s, {}, &Fit::made_s);
  };
  const Fit& fit = first_from(first_from(local_s).made_s + kHindsightS);
  return Reading{local_s - fit.line.offset_at(local_s),
                 local_s >= fit.certain_from_s && local_s <= fit.certain_until_s};
}

double RemoteClock::rate() const {
  return std::ssize(arrivals_) < kArrivalsForStep ? 1 : 1 - fits_.back().line.slope;
}

bool RemoteClock::is_late() const {
  if (fits_.empty()) return false;
  const Fit& fit = fits_.back();
  return std::max(fit.line.delay_of(latest_), latest_.local_s - fit.certain_until_s) > kLateS;
}

}  // namespace swathe::hal
