#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pipeline/runtime/flight_event.hpp"
#include "pipeline/runtime/tile.hpp"

namespace swathe::pipeline {

/// Reports each band that dies, saturates or recovers.
class BandMonitor {
 public:
  /// `faults` has a row for each line, and is 1 where a band is faulty. A tile that is older than
  /// one already seen says nothing about the present, and is passed over.
  std::vector<FlightEvent> see(const Tile& tile, std::size_t tier,
                               kernels::MatrixView<const std::uint8_t> faults);

 private:
  std::uint64_t newest_line_ = 0;
  std::vector<bool> faulty_;
};

}  // namespace swathe::pipeline
