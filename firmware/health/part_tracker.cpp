#include "firmware/health/part_tracker.hpp"

#include <algorithm>

namespace swathe::firmware {

std::vector<hal::Condition> PartTracker::update(const std::vector<hal::Condition>& reports,
                                                std::chrono::nanoseconds now) {
  for (const hal::Condition& report : reports) note(report, now);

  std::vector<hal::Condition> news;
  for (auto& [shown, when_good, faults] : parts_) {
    std::erase_if(faults, [&](const Fault& old) { return now - old.last_reported >= kSettleTime; });
    if (faults.empty()) {
      // A good part that drops its remark is no news.
      const bool has_remark = !when_good.reason.empty() && when_good.reason != shown.reason;
      if (shown.state != hal::PartState::good || has_remark) news.push_back(when_good);
      shown = when_good;
      continue;
    }
    const hal::Condition& worst = std::ranges::max_element(faults, {}, [](const Fault& fault) {
                                    return fault.condition.state;
                                  })->condition;
    for (Fault& fault : faults) {
      const bool is_worst = fault.condition.state == worst.state;
      if (is_worst && !fault.is_announced) news.push_back(fault.condition);
      fault.is_announced = is_worst;
    }
    shown = worst;
  }
  return news;
}

void PartTracker::note(const hal::Condition& report, std::chrono::nanoseconds now) {
  const bool is_good = report.state == hal::PartState::good;
  auto part =
      std::ranges::find(parts_, report.part, [](const Part& known) { return known.shown.part; });
  if (part == parts_.end()) {
    const hal::Condition good = is_good ? report : hal::Condition{report.part};
    part = parts_.insert(part, {good, good});
  }
  if (is_good) {
    part->when_good = report;
    return;
  }
  auto fault = std::ranges::find_if(part->faults, [&](const Fault& known) {
    return known.condition.state == report.state && known.condition.reason == report.reason;
  });
  if (fault == part->faults.end()) fault = part->faults.emplace(fault);
  fault->condition = report;
  fault->last_reported = now;
}

std::vector<hal::Condition> PartTracker::parts() const {
  std::vector<hal::Condition> conditions;
  conditions.reserve(parts_.size());
  for (const Part& part : parts_) conditions.push_back(part.shown);
  return conditions;
}

}  // namespace swathe::firmware
