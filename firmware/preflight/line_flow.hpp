#pragma once

#include <optional>

namespace swathe::firmware {

/// How lines will come in flight, against which the disk and the link are judged.
struct LineFlow {
  double rate_hz = 0;
  /// False if the sensor waits for the flight. The rate is then only the most that can be mapped.
  bool paced = false;
  std::optional<double> lasts_s = {};  ///< Where the mission or the sensor tells.
};

}  // namespace swathe::firmware
