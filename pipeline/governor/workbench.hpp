#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "hal/power/meters.hpp"

namespace swathe::pipeline {

/// A change that the ground is told of. docs/budget.md lists the kinds and reasons.
struct FlightEvent {
  std::string_view kind;
  std::string_view reason;
  std::size_t tier = 0;  ///< The one flown from now on.
  std::string text;
};

/// The tiles at one moment.
struct QueueState {
  /// When the last line of the ring's oldest waiting tile was captured, and of its newest tile.
  std::optional<std::chrono::nanoseconds> oldest_captured = {};
  std::optional<std::chrono::nanoseconds> newest_captured = {};
  std::uint64_t newest_line = 0;  ///< The number of that line.
  /// How long the newest tile would take to fill, by its own lines' times. It serves until a second
  /// tile has come.
  std::optional<double> first_period_s = {};
  std::size_t waiting_tiles = 0;

  std::size_t deferred_tiles = 0;    ///< In storage, or on their way there.
  std::uint64_t ever_set_aside = 0;  ///< Deferred or dropped, in this run.
  std::uint64_t ever_dropped = 0;    ///< For want of storage.
  bool can_catch_up = false;
  bool can_defer = false;

  bool sensor_ended = false;
  bool cancelled = false;
  double delivery_s = 0;  ///< Lately, from a finished tile to the outbox.
};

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
