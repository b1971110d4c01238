#pragma once

#include <cstdint>

#include "hal/pose/pose_history.hpp"
#include "hal/pose/pose_source.hpp"

namespace swathe::hal {

/// Poses from a CSV file whose rows have a line number or a time. A line's pose depends only on its
/// number, so it is the same however fast a cube is played.
class PoseLog final : public PoseSource {
 public:
  /// `line_rate_hz` is the rate at which the lines were captured, or 0 where unknown. The sensor's
  /// line 0 is the log's `first_line`. Throws std::invalid_argument with the row and the cause.
  PoseLog(const PoseOptions& options, double line_rate_hz, std::uint64_t first_line = 0);

  std::optional<Pose> pose_of(const LineInfo& line) const override;

 private:
  PoseHistory history_;  ///< Its time is in lines.
  double reach_lines_ = 0;
  std::uint64_t first_line_;
};

}  // namespace swathe::hal
