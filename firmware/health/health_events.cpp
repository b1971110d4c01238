#include "firmware/health/health_events.hpp"

#include <cmath>
#include <set>
#include <string>
#include <utility>

#include "firmware/supervision/log.hpp"
#include "kernels/core/require.hpp"

namespace swathe::firmware {
namespace {

/// An event's words must last as long as literals do. There are only a few dozen.
std::string_view interned(std::string word) {
  static std::mutex mutex;
  static std::set<std::string> words;
  const std::lock_guard lock(mutex);
  return *words.insert(std::move(word)).first;
}

}  // namespace

std::vector<OutboxEntry> HealthEvents::update(const std::vector<hal::Condition>& reports,
                                              const Moment& moment) {
  std::vector<OutboxEntry> entries;
  for (auto& [part, state, reason, text] : tracker_.update(reports, moment.time)) {
    if (text.empty()) text = kernels::join_text("the ", part, " is ", to_string(state), " again");
    (state == hal::PartState::good ? log_info : log_warning)(text);
    const std::string_view kind = interned(kernels::join_text(part, "_", to_string(state)));
    entries.push_back(announce({kind, interned(reason), moment.tier, text}, moment));
  }
  return entries;
}

OutboxEntry HealthEvents::pause(bool is_paused, const Moment& moment) {
  return announce({is_paused ? "paused" : "resumed", "command", moment.tier,
                   is_paused ? "capture is paused until the command start" : "capture has resumed"},
                  moment);
}

OutboxEntry HealthEvents::exposure(float relative, std::optional<double> usual_us,
                                   const Moment& moment) {
  const std::string text = kernels::join_text("from line ", moment.line, " on, the exposure is ",
                                              std::llround(relative * usual_us.value_or(100)),
                                              usual_us ? " us" : "% of the usual one");
  return announce({"exposure", "changed", moment.tier, text}, moment);
}

OutboxEntry HealthEvents::announce(const pipeline::FlightEvent& event, const Moment& moment) {
  const std::lock_guard lock(mutex_);
  if (logged_.size() < ProcessingReport::kMostEvents)
    logged_.push_back({moment.time, moment.line, event});
  return event_entry(event, moment.date, moment.line);
}

std::vector<LoggedEvent> HealthEvents::take_logged() {
  const std::lock_guard lock(mutex_);
  return std::exchange(logged_, {});
}

}  // namespace swathe::firmware
