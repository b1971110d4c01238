#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "firmware/outbox/queue.hpp"
#include "firmware/processing/deferrer.hpp"
#include "firmware/processing/processing_report.hpp"
#include "hal/clock/clock.hpp"
#include "pipeline/governor/controls.hpp"
#include "pipeline/governor/queue_state.hpp"

namespace swathe::firmware {

/// Every tile from its capture until its map is on the way to the outbox: in the ring, in storage
/// or in work. It keeps the flight's Progress, which moves past a tile only once every tile before
/// it is accounted for.
class Backlog {
 public:
  /// All of it must outlive the backlog, and `store` and `clock` its entries too.
  struct Parts {
    pipeline::TileRing& ring;
    DeferredStore& store;
    OutboxQueue& queue;
    const pipeline::Controls& controls;
    const hal::Clock& clock;
    ProcessingReport& report;
  };

  /// Picks up what `flight` has left in the store.
  Backlog(const Parts& parts, std::uint64_t flight, const Progress& progress, bool paced);

  /// The date at which the clock read 0, taken once so that a jump of the wall clock does not tear
  /// the lines' times apart.
  UnixTime clock_zero() const { return clock_zero_; }

  pipeline::QueueState look();
  /// Sleeps, but not beyond a change since the last look.
  void wait(std::chrono::nanoseconds time) { parts_.ring.wait(ring_.version, time); }

  /// Each puts the oldest tile of its kind in work. Nothing if that has gone since the last look.
  std::optional<pipeline::Tile> take_live();
  std::optional<pipeline::Tile> take_deferred();
  const pipeline::Tile& oldest_in_work() const { return in_work_.front().tile; }
  /// Counts that tile's lines, sends its map, and frees its slot.
  void finish(OutboxEntry map);

  Deferrer& deferrer() { return deferrer_; }

  /// Logs an event, and sends it with the line that the flight has come to.
  void report(const pipeline::FlightEvent& event);

  /// Once no tile is in work: closes the account, and ends the flight if its `lines` are given.
  void close(std::optional<std::uint64_t> lines);

 private:
  struct InWork {
    pipeline::Tile tile;
    std::optional<DeferredTile> deferred;
  };

  void count_deferred(std::uint64_t before_line, bool wait);
  void leave_store(const DeferredTile& tile, OutboxEntry entry);
  void push(OutboxEntry entry);

  Parts parts_;
  Progress progress_;
  UnixTime clock_zero_;
  std::deque<DeferredTile> deferred_;
  std::deque<InWork> in_work_;
  pipeline::TileRing::State ring_;
  std::shared_ptr<std::atomic<double>> delivery_s_;
  Deferrer deferrer_;
};

}  // namespace swathe::firmware
