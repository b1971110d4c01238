#include "ground/mosaic/turns.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <vector>

#include "ground/mosaic/line_runs.hpp"
#include "hal/pose/line_of_sight.hpp"

namespace swathe::ground {
namespace {

using hal::kRadians;

/// A vehicle weaves by less than this in gusts.
constexpr double kUsualMaxTurnDeg = 20;
/// A wide turn shows only by its roll.
constexpr double kBankedRad = 20 * kRadians;

double angle_between(double from_rad, double to_rad) {
  return std::remainder(to_rad - from_rad, 2 * std::numbers::pi);
}

/// How long a straight stretch must be. It is longer than the step between overlapping strips, and
/// a narrow camera on a low aircraft still sees its turns.
double least_stretch_m(const FlightPath& path) {
  constexpr double kLowFlightM = 300;
  return std::max(path.across_m() * double(path.samples()),
                  std::min(path.height_m(), kLowFlightM) / 2);
}

/// The range of the values in a window that slides along the lines.
class SlidingRange {
 public:
  void add(std::size_t line, double value) {
    while (!rising_.empty() && rising_.back().value >= value) rising_.pop_back();
    while (!falling_.empty() && falling_.back().value <= value) falling_.pop_back();
    rising_.push_back({line, value});
    falling_.push_back({line, value});
  }

  /// Drops the oldest values until the range is within `most`. Gives the line after the last one
  /// dropped, or 0.
  std::size_t narrow_to(double most) {
    std::size_t first_line = 0;
    while (falling_.front().value - rising_.front().value > most) {
      auto& older = rising_.front().line < falling_.front().line ? rising_ : falling_;
      first_line = older.front().line + 1;
      older.pop_front();
    }
    return first_line;
  }

 private:
  struct Entry {
    std::size_t line;
    double value;
  };

  std::deque<Entry> rising_;   ///< The least is first.
  std::deque<Entry> falling_;  ///< The greatest is first.
};

/// The lines from `first` to before `end`, of which the first and the last have poses.
struct LineSpan {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// The next lines that were flown without a break. A few lost lines are none, but a pause between
/// strips is.
std::optional<LineSpan> stretch_from(const FlightPath& path, std::size_t line) {
  std::optional<LineSpan> stretch;
  for (hal::Pose last; line < path.lines(); ++line) {
    const std::optional<hal::Pose> pose = path.pose_of(line);
    if (!pose) continue;
    if (stretch && (distance_m(last, *pose) > least_stretch_m(path) || heading_jumps(last, *pose)))
      break;
    stretch = {stretch ? stretch->first : line, line + 1};
    last = *pose;
  }
  return stretch;
}

/// The parts of a stretch that are made of long windows in which the heading holds. A stretch that
/// is straight from end to end need only be `least_whole_m` long.
LineRuns straight_parts(const FlightPath& path, LineSpan stretch, double max_turn_rad,
                        double least_whole_m) {
  LineRuns straight;
  SlidingRange headings;
  std::size_t first = stretch.first;
  double heading_rad = 0;
  for (std::size_t line = stretch.first; line < stretch.end; ++line) {
    const std::optional<hal::Pose> pose = path.pose_of(line);
    if (!pose) continue;
    heading_rad += angle_between(heading_rad, pose->yaw_rad);
    headings.add(line, heading_rad);
    first = std::max(first, headings.narrow_to(max_turn_rad));
    while (!path.pose_of(first)) ++first;
    const bool is_whole = first == stretch.first && line + 1 == stretch.end;
    if (distance_m(path.pose_of(first).value(), *pose) >=
        (is_whole ? least_whole_m : least_stretch_m(path)))
      straight.add(first, line + 1);
  }
  return straight;
}

/// How the vehicle holds an angle over some lines.
struct HeldAngle {
  double usual_rad = 0;
  double weave_rad = 0;  ///< It seldom strays further.

  bool admits(double angle_rad) const {
    return std::abs(angle_between(usual_rad, angle_rad)) <= weave_rad;
  }
};

HeldAngle held_angle(const FlightPath& path, LineSpan span, float hal::Pose::* angle) {
  constexpr std::size_t kProbes = 64;
  constexpr double kLeastWeaveRad = 0.5 * kRadians;
  constexpr double kMostWeaveRad = 8 * kRadians;
  std::vector<double> angles;
  const std::size_t step = (span.end - span.first) / kProbes + 1;
  for (std::size_t line = span.first; line < span.end; line += step) {
    const std::optional<hal::Pose> pose = path.pose_of(line);
    if (!pose) continue;
    const double near_rad = angles.empty() ? 0 : angles.back();
    angles.push_back(near_rad + angle_between(near_rad, (*pose).*angle));
  }
  const double usual_rad = quantile(angles, 0.5);
  for (double& each : angles) each = std::abs(each - usual_rad);
  return {usual_rad, std::clamp(3 * quantile(angles, 0.5), kLeastWeaveRad, kMostWeaveRad)};
}

/// A straight part includes the first degrees of the turns at its ends. This counts their lines at
/// one end, going inwards in `direction` until the vehicle has settled.
std::size_t unsettled_lines(const FlightPath& path, LineSpan part, std::ptrdiff_t direction) {
  const auto line_at = [&](std::size_t inwards) {
    return direction > 0 ? part.first + inwards : part.end - 1 - inwards;
  };
  const hal::Pose outermost = path.pose_of(line_at(0)).value();
  const auto lines_within = [&](double reach_m) {
    std::size_t lines = 1;
    for (; lines < part.end - part.first; ++lines) {
      const std::optional<hal::Pose> pose = path.pose_of(line_at(lines));
      if (pose && distance_m(outermost, *pose) > reach_m) break;
    }
    return lines;
  };
  // The far end of a strip that follows a river has another heading.
  const auto [first, last] =
      std::minmax({line_at(0), line_at(lines_within(4 * least_stretch_m(path)) - 1)});
  const HeldAngle heading = held_angle(path, {first, last + 1}, &hal::Pose::yaw_rad);
  const HeldAngle roll = held_angle(path, {first, last + 1}, &hal::Pose::roll_rad);
  const std::size_t most = lines_within(least_stretch_m(path));
  for (std::size_t lines = 0; lines < most; ++lines) {
    const std::optional<hal::Pose> pose = path.pose_of(line_at(lines));
    if (pose && heading.admits(pose->yaw_rad) && roll.admits(pose->roll_rad)) return lines;
  }
  return most;
}

/// What is left of a straight part without the turns at its ends. Nothing if it only leads from one
/// turn to the next, or is itself a wide, banked turn.
std::optional<LineSpan> strip_in(const FlightPath& path, LineSpan part, LineSpan stretch) {
  const hal::Pose start = path.pose_of(part.first).value();
  const hal::Pose finish = path.pose_of(part.end - 1).value();
  if (std::abs(held_angle(path, part, &hal::Pose::roll_rad).usual_rad) > kBankedRad &&
      std::abs(angle_between(start.yaw_rad, finish.yaw_rad)) > kUsualMaxTurnDeg / 2 * kRadians)
    return std::nullopt;
  const std::size_t head = part.first > stretch.first ? unsettled_lines(path, part, 1) : 0;
  const std::size_t tail = part.end < stretch.end ? unsettled_lines(path, part, -1) : 0;
  if (3 * (head + tail) > 2 * (part.end - part.first)) return std::nullopt;
  return LineSpan{part.first + head, part.end - tail};
}

}  // namespace

Turns::Turns(const FlightPath& path, const TurnLimits& limits) : path_(path), limits_(limits) {
  if (limits.max_roll_deg && !limits.max_turn_deg) return;
  const double max_turn_rad = limits.max_turn_deg.value_or(kUsualMaxTurnDeg) * kRadians;
  std::optional<LineSpan> next;
  for (auto stretch = stretch_from(path, 0); stretch; stretch = next) {
    const bool is_first = !next;
    next = stretch_from(path, stretch->end);
    const bool is_whole_flight = is_first && !next;
    const LineRuns parts = straight_parts(path, *stretch, max_turn_rad,
                                          is_whole_flight ? 0 : least_stretch_m(path) / 4);
    for (const auto& [first, end] : parts.runs()) {
      const std::optional<LineSpan> strip =
          limits.max_turn_deg ? LineSpan{first, end} : strip_in(path, {first, end}, *stretch);
      if (strip)
        strips_[strip->first] = {strip->end,
                                 held_angle(path, *strip, &hal::Pose::roll_rad).usual_rad};
    }
  }
}

bool Turns::is_turning(std::size_t line) const {
  const std::optional<hal::Pose> pose = path_.pose_of(line);
  if (!pose || !path_.span_of(line)) return false;
  if (limits_.max_roll_deg) {
    if (std::abs(angle_between(0, pose->roll_rad)) > *limits_.max_roll_deg * kRadians) return true;
    if (!limits_.max_turn_deg) return false;
  }
  const auto after = strips_.upper_bound(line);
  if (after == strips_.begin()) return true;
  const Strip& strip = std::prev(after)->second;
  return line >= strip.end ||
         (!limits_.max_turn_deg &&
          std::abs(angle_between(strip.roll_rad, pose->roll_rad)) > kBankedRad);
}

}  // namespace swathe::ground
