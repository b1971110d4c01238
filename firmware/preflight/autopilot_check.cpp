#include "firmware/preflight/autopilot_check.hpp"

#include <algorithm>

namespace swathe::firmware {

void judge_poses(const hal::PoseSource& pose, hal::Clock& clock, const std::stop_token& stop,
                 Findings& findings) {
  using namespace std::chrono_literals;
  const auto is_listening = [](const hal::Condition& part) {
    return part.reason == hal::kListening;
  };
  const std::chrono::nanoseconds deadline = clock.now() + 12s;
  while (std::ranges::any_of(pose.conditions(), is_listening) && clock.now() < deadline &&
         !stop.stop_requested()) {
    clock.sleep_until(clock.now() + 50ms);
  }
  for (const hal::Condition& condition : pose.conditions()) {
    findings.add(condition);
    if (!is_listening(condition)) continue;
    findings.add(Severity::no_go, condition.part, condition.reason,
                 "too little was heard to judge the ", condition.part,
                 "; check the autopilot's connection, and try again");
  }
}

}  // namespace swathe::firmware
