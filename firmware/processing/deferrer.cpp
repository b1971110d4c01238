#include "firmware/processing/deferrer.hpp"

namespace swathe::firmware {

// In a smaller ring every tile would find it nearly full.
constexpr std::size_t kLeastWatchedRing = 3;

Deferrer::Deferrer(pipeline::TileRing& ring, DeferredStore& store, bool paced, UnixTime clock_zero)
    : ring_(ring),
      store_(store),
      clock_zero_(clock_zero),
      watching_(paced && ring.size() >= kLeastWatchedRing),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

Deferrer::~Deferrer() {
  thread_.request_stop();
  ring_.wake();
}

void Deferrer::defer_oldest() {
  const std::lock_guard lock(mutex_);
  take_oldest();
  ring_.wake();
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

void Deferrer::take_oldest() {
  const std::optional<pipeline::Tile> tile = ring_.try_take();
  if (!tile) return;
  const DeferredTile name{tile->lines.front().sequence, tile->valid_lines()};
  entries_.push_back({*tile, {name, tile->lines.size(), store_.reserve()}});
  ++counts_.taken;
  if (!entries_.back().outcome.stored) ++counts_.dropped;
}

void Deferrer::run(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    const pipeline::TileRing::State ring = ring_.state();
    if (finished_ == entries_.size() && must_make_room(ring)) take_oldest();
    if (finished_ == entries_.size()) {
      lock.unlock();
      if (stop.stop_requested()) return;
      ring_.wait(ring.version);
      continue;
    }

    Entry& entry = entries_[finished_];
    lock.unlock();
    const bool refused =
        entry.outcome.stored && !store_.write(entry.outcome.tile, entry.tile, clock_zero_);
    lock.lock();
    if (refused) {
      entry.outcome.stored = false;
      ++counts_.dropped;
    }
    ++finished_;
    ring_.release(entry.tile.bytes);
    written_.notify_all();
  }
}

}  // namespace swathe::firmware
