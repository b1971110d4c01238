#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "ground/geo/flight_path.hpp"

namespace swathe::ground {

/// With neither limit, turns are found by the shape of the flight.
struct TurnLimits {
  std::optional<double> max_roll_deg = {};
  std::optional<double> max_turn_deg = {};  ///< The range of headings on a straight stretch.
};

/// Tells a flight's strips from its turns.
///
/// Roll alone cannot: a multicopter or a gimbal turns level, and a satellite looks sideways all the
/// way. So a line is on a strip if it belongs to a long stretch over which the heading holds. That
/// goes by distance, since the times of a replay mean nothing.
class Turns {
 public:
  /// `path` must outlive it.
  Turns(const FlightPath& path, const TurnLimits& limits);

  /// False for a line that has no pose, or whose pose jumps.
  bool is_turning(std::size_t line) const;

 private:
  struct Strip {
    std::size_t end = 0;
    double roll_rad = 0;  ///< Its usual one.
  };

  const FlightPath& path_;
  TurnLimits limits_;
  std::map<std::size_t, Strip> strips_;  ///< By their first lines.
};

}  // namespace swathe::ground
