#pragma once

#include <cstddef>
#include <filesystem>

#include "ground/geo/line_fate.hpp"
#include "ground/mosaic/line_runs.hpp"

namespace swathe::ground {

/// Why lines of a flight are empty, as its log tells. Without a log, they count as lost.
class FlightGaps {
 public:
  FlightGaps(const std::filesystem::path& folder, std::size_t lines);

  /// False if the log shows that the vehicle may have more.
  bool has_ended() const { return has_ended_; }
  /// Of a line that has no data.
  LineFate fate_of(std::size_t line) const;

 private:
  bool has_ended_ = true;
  LineRuns mapped_;
  LineRuns paused_;
};

}  // namespace swathe::ground
