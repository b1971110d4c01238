#pragma once

#include <cstddef>
#include <filesystem>

#include "ground/geo/line_fate.hpp"
#include "ground/mosaic/line_runs.hpp"

namespace swathe::ground {

/// Why lines of a flight are empty, as its log tells.
class FlightGaps {
 public:
  FlightGaps(const std::filesystem::path& folder, std::size_t lines);

  /// Without one, every empty line counts as lost.
  bool has_log() const { return has_log_; }
  /// False if the log shows that the vehicle may have more.
  bool has_ended() const { return has_ended_; }
  /// Of a line that has no data.
  LineFate fate_of(std::size_t line) const;

 private:
  bool has_log_;
  bool has_ended_ = true;
  LineRuns mapped_;
  LineRuns paused_;
};

}  // namespace swathe::ground
