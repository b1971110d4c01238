#include "firmware/health/part_tracker.hpp"

#include <algorithm>

namespace swathe::firmware {
namespace {

std::vector<hal::Condition> worst_of_each_part(const std::vector<hal::Condition>& reports) {
  std::vector<hal::Condition> worst;
  for (const hal::Condition& report : reports) {
    const auto known = std::ranges::find(worst, report.part, &hal::Condition::part);
    if (known == worst.end()) {
      worst.push_back(report);
    } else if (report.state > known->state) {
      *known = report;
    }
  }
  return worst;
}

}  // namespace

std::vector<hal::Condition> PartTracker::update(const std::vector<hal::Condition>& reports,
                                                std::chrono::nanoseconds now) {
  std::vector<hal::Condition> changes;
  for (const hal::Condition& report : worst_of_each_part(reports)) {
    auto part = std::ranges::find(parts_, report.part,
                                  [](const Part& known) { return known.condition.part; });
    if (part == parts_.end()) {
      parts_.push_back({report, now});
      if (report.state != hal::PartState::good) changes.push_back(report);
      continue;
    }
    const hal::Condition& last = part->condition;
    // A good part that drops its remark is no news.
    const bool has_changed =
        report.state != last.state || (report.reason != last.reason && !report.reason.empty());
    if (has_changed && report.state <= last.state && now - part->last_reported < kSettleTime)
      continue;
    if (has_changed) changes.push_back(report);
    *part = {report, now};
  }
  return changes;
}

std::vector<hal::Condition> PartTracker::parts() const {
  std::vector<hal::Condition> conditions;
  conditions.reserve(parts_.size());
  for (const Part& part : parts_) conditions.push_back(part.condition);
  return conditions;
}

}  // namespace swathe::firmware
