#include "firmware/preflight/findings.hpp"

namespace swathe::firmware {

void Findings::add(const hal::Condition& condition) {
  if (condition.state == hal::PartState::good) return;
  add(no_go_if(condition.state == hal::PartState::failed), condition.part, condition.reason,
      condition.text);
}

hal::Condition Findings::condition_of(const std::string& part) const {
  hal::Condition worst{part};
  for (const Finding& finding : all_) {
    const hal::PartState state =
        finding.severity == Severity::no_go ? hal::PartState::failed : hal::PartState::degraded;
    if (finding.part == part && state > worst.state)
      worst = {part, state, finding.reason, finding.text};
  }
  return worst;
}

std::string Findings::objection() const {
  std::string text;
  for (const Finding& finding : all_) {
    if (finding.severity == Severity::no_go)
      text.append(text.empty() ? "" : "; also, ").append(finding.text);
  }
  return text;
}

}  // namespace swathe::firmware
