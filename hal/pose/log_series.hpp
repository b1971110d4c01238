#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "hal/pose/log_survey.hpp"

namespace swathe::hal::pose_log {

/// Passes a log's positions, or its attitudes, on to a history, without the rows that only repeat
/// an older measurement. A vehicle at rest repeats its values too, so a run of equal rows waits
/// here until the row after it shows which it was. Times are in lines.
class Series {
 public:
  using Span = std::array<double, 2>;

  /// Only what the poses of the lines in `wanted` depend on is kept.
  Series(PoseHistory& history, Part part, const Cadence& cadence, Span wanted, double reach);

  void add(double time, const Values& values);
  /// For a row that says that nothing was measured.
  void add_missing();
  /// For a row with empty cells, which may be one of another sensor.
  void add_blank(double time);
  void finish();

  std::size_t held_rows() const { return held_rows_; }
  /// Between the ends of each, in order, the log itself shows that nothing was measured.
  const std::vector<Span>& gaps() const { return gaps_; }

 private:
  using Sample = PoseHistory::Sample;

  double distance(const Values& from, const Values& to) const;
  bool is_usual_hold() const;
  bool was_held(const std::optional<Sample>& next) const;
  void end_run(const std::optional<Sample>& next);
  void pass_on(const Sample& sample);
  void note_gap(double end);

  PoseHistory& history_;
  bool of_positions_;
  Cadence cadence_;
  Span wanted_;
  double reach_;

  std::optional<Sample> run_start_;
  std::deque<Sample> repeats_;  ///< Of the run; their altitudes may differ.
  std::size_t repeat_count_ = 0;
  double run_end_ = 0;
  double change_before_run_ = 0;

  std::optional<double> first_blank_;
  std::optional<double> last_passed_;
  bool is_missing_ = false;  ///< Since then.
  std::size_t held_rows_ = 0;
  std::vector<Span> gaps_;
};

}  // namespace swathe::hal::pose_log
