#pragma once

#include <vector>

#include "pipeline/products/band_faults.hpp"
#include "pipeline/products/drift.hpp"
#include "pipeline/released/tile_products.hpp"

namespace swathe::pipeline {

/// Turns the tiles' drift shares and band faults into events, one for each change.
class Watch {
 public:
  /// The drift alarm comes at this share, and goes below half of it.
  explicit Watch(double drift_alarm) : drift_(drift_alarm) {}

  /// A tile that is older than one already seen says nothing about the present, and is passed over.
  std::vector<FlightEvent> see(const Tile& tile, const TileProducts& products) {
    std::vector<FlightEvent> events = bands_.see(tile, products.tier, products.band_faults);
    if (!products.drift) return events;
    if (const auto event = drift_.see(products.first_line, products.tier, *products.drift))
      events.push_back(*event);
    return events;
  }

 private:
  BandMonitor bands_;
  DriftMonitor drift_;
};

}  // namespace swathe::pipeline
