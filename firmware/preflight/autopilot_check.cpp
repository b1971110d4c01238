#include "firmware/preflight/autopilot_check.hpp"

#include <algorithm>
#include <cmath>

#include "firmware/autopilot/boundary_file.hpp"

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

void judge_boundary(const std::filesystem::path& file, const hal::PoseSource* pose,
                    const hal::Clock& clock, Findings& findings) try {
  constexpr double kFarKm = 5;
  const Boundary boundary = read_boundary(file);
  const auto here = pose != nullptr ? pose->pose_of({.time = clock.now()}) : std::nullopt;
  if (!here) return;
  const double km = boundary.distance_m({here->latitude_deg, here->longitude_deg}) / 1000;
  if (km < kFarKm) return;
  findings.add(Severity::warning, "capture", "far_boundary", "capture.boundary is about ",
               std::lround(km),
               " km from the vehicle, and nothing is captured outside it; check "
               "that it is today's field");
} catch (const std::invalid_argument& refusal) {
  findings.add(Severity::no_go, "capture", "boundary", refusal.what());
}

}  // namespace swathe::firmware
