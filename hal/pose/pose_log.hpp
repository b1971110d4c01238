#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::hal {

/// Poses from a table or two whose rows have a line number or a time. A line's pose depends only on
/// its number, so it is the same however fast a cube is played.
class PoseLog final : public PoseSource {
 public:
  /// `line_rate_hz` is the rate at which the lines were captured, or 0 where unknown. The sensor's
  /// line 0 is the log's `first_line`. Throws std::invalid_argument with the row and the cause.
  PoseLog(const PoseOptions& options, double line_rate_hz, std::uint64_t first_line = 0);
  /// For a sensor that has `lines` lines, if that is known. Only their rows stay in memory.
  PoseLog(const PoseOptions& options, double line_rate_hz, std::uint64_t first_line,
          std::optional<std::uint64_t> lines);

  std::optional<Pose> pose_of(const LineInfo& line) const override;
  /// Of the part "fix": whether the log has rows for all the lines.
  std::vector<Condition> conditions() const override;
  /// What was assumed of the log, and what was left out of it.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void read(const PoseOptions& options, double line_rate_hz, double last_line);
  std::optional<double> first_gap_line(double from) const;

  PoseHistory history_;  ///< Its time is in lines.
  /// Between the two lines of each, the log has rows but no measurement. In order, and apart.
  std::vector<std::array<double, 2>> gaps_;
  std::vector<std::string> warnings_;
  double reach_lines_ = 0;
  std::uint64_t first_line_;
  double end_line_ = 0;  ///< Lines beyond it are stale.
  Condition coverage_{"fix"};
  /// Set once such a line is asked for. It is shared so that a log can be copied.
  std::shared_ptr<std::atomic<bool>> ran_out_ = std::make_shared<std::atomic<bool>>();
};

}  // namespace swathe::hal
