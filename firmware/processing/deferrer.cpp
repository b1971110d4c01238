#include "firmware/processing/deferrer.hpp"

#include <utility>

namespace swathe::firmware {

// In a smaller ring every tile would find it nearly full.
constexpr std::size_t kLeastWatchedRing = 3;

Deferrer::Deferrer(pipeline::TileRing& ring, DeferredStore& store, bool paced, UnixTime clock_zero)
    : ring_(ring),
      store_(store),
      clock_zero_(clock_zero),
      watching_(paced && ring.size() >= kLeastWatchedRing),
      sync_thread_([this](const std::stop_token& stop) { keep_syncing(stop); }),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Deferrer::~Deferrer() {
  thread_.request_stop();
  ring_.wake();
}

void Deferrer::defer_oldest() {
  const std::lock_guard lock(mutex_);
  take(ring_.try_take());
  ring_.wake();
}

void Deferrer::defer_rest() {
  const std::lock_guard lock(mutex_);
  while (const std::optional<pipeline::Tile> tile = ring_.take_leftover()) take(tile);
  ring_.wake();
}

void Deferrer::set_clock_zero(UnixTime date) {
  const std::lock_guard lock(mutex_);
  clock_zero_ = date;
}

void Deferrer::stop_watching() {
  const std::lock_guard lock(mutex_);
  watching_ = false;
}

std::optional<Deferrer::Outcome> Deferrer::claim(std::uint64_t line, bool wait) {
  std::unique_lock lock(mutex_);
  if (entries_.empty() || entries_.front().outcome.tile.first_line >= line) return {};
  if (wait) written_.wait(lock, [this] { return finished_ > 0; });
  if (finished_ == 0) return {};
  const Outcome outcome = entries_.front().outcome;
  entries_.pop_front();
  --finished_;
  return outcome;
}

Deferrer::Counts Deferrer::counts() {
  const std::lock_guard lock(mutex_);
  return {entries_.size(), counts_.taken, counts_.dropped};
}

void Deferrer::wait_until_idle() {
  std::unique_lock lock(mutex_);
  written_.wait(lock,
                [this] { return finished_ == entries_.size() && !must_make_room(ring_.state()); });
}

bool Deferrer::must_make_room(const pipeline::TileRing::State& ring) const {
  return watching_ && !ring.closed && !ring.cancelled && ring.waiting > 0 && ring.free <= 1 &&
         store_.has_room();
}

void Deferrer::take(const std::optional<pipeline::Tile>& tile) {
  if (!tile) return;
  const DeferredTile name{tile->lines.front().sequence, tile->valid_lines()};
  entries_.push_back({*tile, {name, tile->lines.size(), store_.reserve(), clock_zero_}});
  ++counts_.taken;
  if (!entries_.back().outcome.stored) ++counts_.dropped;
}

void Deferrer::run(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    const pipeline::TileRing::State ring = ring_.state();
    if (finished_ == entries_.size() && must_make_room(ring)) take(ring_.try_take());
    if (finished_ == entries_.size()) {
      lock.unlock();
      if (stop.stop_requested()) return;
      ring_.wait(ring.version);
      continue;
    }

    Entry& entry = entries_[finished_];
    lock.unlock();
    const bool refused = entry.outcome.stored &&
                         !store_.write(entry.outcome.tile, entry.tile, entry.outcome.clock_zero);
    lock.lock();
    if (refused) {
      entry.outcome.stored = false;
      ++counts_.dropped;
    }
    if (entry.outcome.stored) unsynced_.push_back(entry.outcome.tile);
    has_unsynced_.notify_one();
    ++finished_;
    ring_.release(entry.tile.bytes);
    written_.notify_all();
  }
}

void Deferrer::keep_syncing(const std::stop_token& stop) {
  // Most tiles have been mapped by then, and need no sync.
  constexpr std::chrono::milliseconds kDelay{500};
  std::unique_lock lock(mutex_);
  while (has_unsynced_.wait(lock, stop, [this] { return !unsynced_.empty(); })) {
    has_unsynced_.wait_for(lock, stop, kDelay, [] { return false; });
    const std::vector<DeferredTile> tiles = std::exchange(unsynced_, {});
    lock.unlock();
    store_.sync(tiles);
    lock.lock();
  }
}

}  // namespace swathe::firmware
