#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/governor/workbench.hpp"
#include "pipeline/runtime/products.hpp"

namespace swathe::pipeline {

/// Turns the tiles' drift shares and band faults into events, one for each change.
class Watch {
 public:
  /// The drift alarm comes at this share, and goes below half of it.
  explicit Watch(double drift_alarm) : drift_alarm_(drift_alarm) {}

  /// A tile that is older than one already seen says nothing about the present, and is passed over.
  std::vector<FlightEvent> see(const Tile& tile, const TileProducts& products);

 private:
  void see_drift(const TileProducts& products, std::vector<FlightEvent>& events);
  void see_bands(const Tile& tile, const TileProducts& products, std::vector<FlightEvent>& events);

  double drift_alarm_;
  std::uint64_t newest_line_ = 0;
  bool drifting_ = false;
  std::vector<bool> faulty_;
};

}  // namespace swathe::pipeline
