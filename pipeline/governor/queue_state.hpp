#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace swathe::pipeline {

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
  /// Recorded lines wait to be mapped again. They get the slack that deferred tiles leave.
  bool is_remapping = false;
};

}  // namespace swathe::pipeline
