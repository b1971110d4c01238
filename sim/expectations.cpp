#include "sim/expectations.hpp"

#include <algorithm>
#include <utility>

#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"
#include "sim/event_names.hpp"

namespace swathe::sim {
namespace {

constexpr std::string_view kEventsPrefix = "events.";

std::string full_name(const HeardEvent& event) {
  return event.reason.empty() ? event.kind : event.kind + "." + event.reason;
}

double value_of(const std::string& measure, const Findings& findings) {
  if (!measure.starts_with(kEventsPrefix))
    return findings.measures.contains(measure) ? findings.measures.at(measure) : 0;
  const std::string name = measure.substr(kEventsPrefix.size());
  return static_cast<double>(std::ranges::count_if(findings.events, [&](const HeardEvent& event) {
    return event.kind == name || full_name(event) == name;
  }));
}

/// Each name once, in order of first arrival.
std::string list_events(const std::vector<HeardEvent>& events) {
  std::map<std::string, std::size_t> counts;
  for (const HeardEvent& event : events) ++counts[full_name(event)];
  std::string list;
  for (const HeardEvent& event : events) {
    const std::size_t count = std::exchange(counts[full_name(event)], 0);
    if (count > 0) list += (list.empty() ? "" : ", ") + full_name(event);
    if (count > 1) list += kernels::join_text(" (", count, " times)");
  }
  return list.empty() ? "no event came" : "the events that came: " + list;
}

}  // namespace

std::vector<Expectation> read_expectations(config::Settings& settings, const std::string& file) {
  std::vector<std::string> measures(kMeasures.begin(), kMeasures.end());
  for (const std::string& name : event_names())
    measures.push_back(std::string(kEventsPrefix) + name);

  std::vector<Expectation> expected;
  for (const std::string& measure : measures) {
    Expectation expectation{measure};
    const std::string key = "expect." + measure;
    settings.limit(key + ".at_least", expectation.at_least, 0, 1e15);
    settings.limit(key + ".at_most", expectation.at_most, 0, 1e15);
    kernels::require(!expectation.at_least || expectation.holds(*expectation.at_least), file, ": ",
                     key, ".at_least is above its at_most");
    if (expectation.at_least || expectation.at_most) expected.push_back(expectation);
  }
  return expected;
}

std::vector<std::string> unmet(const std::vector<Expectation>& expected, const Findings& findings) {
  std::vector<std::string> failures;
  bool concerns_events = false;
  for (const Expectation& expectation : expected) {
    const std::string& measure = expectation.measure;
    const double value = value_of(measure, findings);
    if (expectation.holds(value)) continue;
    const bool is_low = value < expectation.at_least.value_or(value);
    const double bound = (is_low ? expectation.at_least : expectation.at_most).value();
    failures.push_back(kernels::join_text(measure, " is ", hal::format_number(value),
                                          is_low ? ", below " : ", above ",
                                          hal::format_number(bound)));
    if (measure.starts_with(kEventsPrefix) || measure == "fault_events") concerns_events = true;
  }
  if (concerns_events) failures.push_back(list_events(findings.events));
  return failures;
}

}  // namespace swathe::sim
