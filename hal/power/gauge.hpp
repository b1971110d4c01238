#pragma once

#include <functional>
#include <optional>
#include <string>

namespace swathe::hal {

using Reading = std::function<std::optional<double>()>;

/// A sensor of one quantity: watts, or degrees Celsius.
struct Gauge {
  std::string name;  ///< What it measures, for reports.
  /// Nothing if this reading failed. It may also never return, so use a Poller in flight.
  Reading read;
  double lag_s = 0;  ///< How far its readings trail the truth.
};

}  // namespace swathe::hal
