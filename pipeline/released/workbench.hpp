#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "hal/power/meters.hpp"
#include "pipeline/governor/queue_state.hpp"
#include "pipeline/runtime/flight_event.hpp"

namespace swathe::pipeline {

/// What a Scheduler drives: in flight the ring, the stages and the storage, and in tests a
/// simulation of them. When the ring is about to overflow, it defers a tile without being told.
class Workbench {
 public:
  virtual ~Workbench() = default;

  virtual QueueState look() = 0;
  virtual hal::MeterReadings read_meters() = 0;

  /// Each picks up the oldest tile of its kind and gives the share of a full tile that it is, or
  /// nothing if the tile has gone since the last look.
  virtual std::optional<double> take_live() = 0;
  virtual std::optional<double> take_deferred() = 0;
  /// Starts the tile just taken.
  virtual void start(std::size_t tier) = 0;
  /// Waits for the oldest started tile, and delivers its products.
  virtual void finish() = 0;

  /// Sends the oldest waiting tile to storage, or drops it if that is full.
  virtual void defer() = 0;
  /// Sleeps, but not beyond a change since the last look.
  virtual void rest(std::chrono::nanoseconds time) = 0;

  virtual void announce(const FlightEvent& event) = 0;
};

}  // namespace swathe::pipeline
