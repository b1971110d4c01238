#include "hal/pose/log_series.hpp"

#include <algorithm>
#include <limits>

namespace swathe::hal::pose_log {

Series::Series(PoseHistory& history, Part part, const Cadence& cadence, Span wanted, double reach)
    : history_(history),
      of_positions_(part == Part::positions),
      cadence_(cadence),
      wanted_(wanted),
      reach_(reach) {}

double Series::distance(const Values& from, const Values& to) const {
  return of_positions_ ? ground_distance_m(from, to) : turn_rad(from, to);
}

void Series::add(double time, const Values& values) {
  if (run_start_ && time <= run_end_) return;
  const Sample sample{time, values};
  const double change = run_start_ ? distance(run_start_->values, values) : 0;
  if (run_start_ && change == 0) {
    ++repeat_count_;
    repeats_.push_back(sample);
    while (repeats_.size() > 2 && repeats_[1].time < wanted_[0]) repeats_.pop_front();
    while (repeats_.size() > 2 && repeats_.end()[-2].time > wanted_[1]) repeats_.pop_back();
  } else {
    end_run(sample);
    run_start_ = sample;
    change_before_run_ = change;
  }
  run_end_ = time;
}

void Series::add_missing() {
  end_run(std::nullopt);
  is_missing_ = true;
}

/// A log that begins with more blanks than its usual step explains was waiting for a fix.
void Series::add_blank(double time) {
  if (run_start_ || last_passed_) return;
  if (!first_blank_) first_blank_ = time;
  if (time - *first_blank_ > std::max(reach_, cadence_.row_step)) is_missing_ = true;
}

void Series::finish() {
  end_run(std::nullopt);
  if (is_missing_) note_gap(std::numeric_limits<double>::infinity());
}

/// Whether the run is no longer than this log holds each value. A steady attitude may repeat for
/// long just because its digits are few.
bool Series::is_usual_hold() const {
  const double length = run_end_ - run_start_.value().time;
  return cadence_.holds() && length < 1.5 * cadence_.change_step &&
         (of_positions_ || length < 2 * reach_);
}

bool Series::was_held(const std::optional<Sample>& next) const {
  // Under 20 cm or 0.2 degrees, the repeats are as good as measurements.
  const double least_change = of_positions_ ? 0.2 : 0.0035;
  const double change =
      next ? distance(run_start_.value().values, next->values) : change_before_run_;
  if (repeat_count_ == 0 || change < least_change) return false;
  if (is_usual_hold()) return true;
  if (cadence_.rows < kRowsToJudge || cadence_.change_step == 0) return false;
  if (!of_positions_) return next && change > std::max(0.1, 10 * cadence_.change);
  // No vehicle stops dead from its usual speed, or leaps from rest to further than that takes it.
  if (!next) return change > cadence_.change / 2 && repeat_count_ >= kRowsToJudge;
  const bool is_brief = run_end_ - run_start_.value().time < reach_;
  if (is_brief && std::min(change, change_before_run_) > cadence_.change / 2) return true;
  const double steps = std::max(1.0, (next->time - run_end_) / cadence_.change_step);
  return change > 1.5 * cadence_.change * steps;
}

void Series::end_run(const std::optional<Sample>& next) {
  if (!run_start_) return;
  Sample start = *run_start_;
  const bool is_first = !last_passed_ && next;
  const bool held = was_held(next);
  const bool frozen = held && !is_usual_hold();
  // A log begins at any moment of a hold, so its first value was measured before its first row.
  if (is_first && (held || repeat_count_ == 0) && is_usual_hold() &&
      next->time - start.time < 0.9 * cadence_.change_step)
    start.time = next->time - cadence_.change_step;
  if (!(is_first && frozen)) pass_on(start);
  for (; !repeats_.empty(); repeats_.pop_front()) {
    if (!held) pass_on(repeats_.front());
  }
  held_rows_ += held ? repeat_count_ : 0;
  is_missing_ = is_missing_ || frozen;
  repeat_count_ = 0;
  run_start_.reset();
}

void Series::pass_on(const Sample& sample) {
  if (is_missing_) note_gap(sample.time);
  is_missing_ = false;
  last_passed_ = sample.time;
  if (of_positions_) {
    history_.add_position(sample.time, sample.values);
  } else {
    history_.add_attitude(sample.time, sample.values);
  }
  history_.keep_only(wanted_[0], wanted_[1]);
}

/// A short gap is bridged, like the one between any two rows.
void Series::note_gap(double end) {
  const double begin = last_passed_.value_or(-std::numeric_limits<double>::infinity());
  if (end - begin > 2 * reach_ && end > wanted_[0] && begin < wanted_[1])
    gaps_.push_back({begin, end});
}

}  // namespace swathe::hal::pose_log
