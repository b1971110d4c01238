#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "firmware/processing/deferred_store.hpp"
#include "pipeline/runtime/tile_ring.hpp"

namespace swathe::firmware {

/// Moves tiles from the ring to the store: those that it is told to, and the oldest whenever a
/// paced sensor is about to find the ring full. It has a thread of its own, because that happens
/// just when the processing thread is busy.
class Deferrer {
 public:
  struct Outcome {
    DeferredTile tile;
    std::uint64_t lines = 0;
    bool stored = false;
    UnixTime clock_zero{};  ///< That its lines were dated by.
  };

  struct Counts {
    std::size_t unclaimed = 0;  ///< Tiles whose outcome is still to be claimed.
    std::uint64_t taken = 0;
    std::uint64_t dropped = 0;
  };

  Deferrer(pipeline::TileRing& ring, DeferredStore& store, bool paced, UnixTime clock_zero);
  /// Writes the tiles that it has taken.
  ~Deferrer();

  /// Takes the ring's oldest tile at once. It is dropped if the store is full.
  void defer_oldest();
  /// Takes every tile that is left in the ring, even if that is cancelled.
  void defer_rest();
  void set_clock_zero(UnixTime date);
  /// Takes no more tiles of its own accord.
  void stop_watching();

  /// The oldest outcome, if its tile begins before `line`. With `wait` it waits for the disk.
  std::optional<Outcome> claim(std::uint64_t line, bool wait);
  Counts counts();
  /// Waits until it has nothing to do for the ring as it stands.
  void wait_until_idle();

 private:
  struct Entry {
    pipeline::Tile tile;
    Outcome outcome;
  };

  void run(const std::stop_token& stop);
  bool must_make_room(const pipeline::TileRing::State& ring) const;
  void take(const std::optional<pipeline::Tile>& tile);
  void keep_syncing(const std::stop_token& stop);

  pipeline::TileRing& ring_;
  DeferredStore& store_;

  std::mutex mutex_;
  UnixTime clock_zero_;
  std::condition_variable written_;
  bool watching_;
  std::deque<Entry> entries_;  ///< In the order of their lines.
  std::size_t finished_ = 0;   ///< How many of them have left the ring.
  Counts counts_;
  std::vector<DeferredTile> unsynced_;
  std::condition_variable_any has_unsynced_;
  std::jthread sync_thread_;  ///< Apart, since waiting for the disk would hold up the next tile.
  std::jthread thread_;
};

}  // namespace swathe::firmware
