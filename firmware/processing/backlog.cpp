#include "firmware/processing/backlog.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "firmware/supervision/log.hpp"

namespace swathe::firmware {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::uint64_t kEveryLine = std::numeric_limits<std::uint64_t>::max();

std::optional<double> filling_s(const pipeline::TileRing::Ends& tile, std::size_t tile_lines) {
  if (tile.last.time <= tile.first.time || tile.last.sequence <= tile.first.sequence) return {};
  return Seconds(tile.last.time - tile.first.time).count() * static_cast<double>(tile_lines) /
         static_cast<double>(tile.last.sequence - tile.first.sequence);
}

/// Follows the usual delay, and hardly notices one stall of the disk.
void learn_delay(std::atomic<double>& mean_s, double seconds) {
  constexpr double kLeastStepS = 1e-3;
  const double last_s = mean_s;
  mean_s = last_s + 0.2 * (std::min(seconds, 2 * last_s + kLeastStepS) - last_s);
}

}  // namespace

Backlog::Backlog(const Parts& parts, std::uint64_t flight, const Progress& progress, bool paced)
    : parts_(parts),
      progress_(progress),
      clock_zero_(date_of_zero(parts.clock.now())),
      delivery_s_(std::make_shared<std::atomic<double>>(0)),
      deferrer_(parts.ring, parts.store, paced, clock_zero_) {
  const std::vector<DeferredTile> left = parts.store.open(flight, progress_);
  deferred_.assign(left.begin(), left.end());
}

pipeline::QueueState Backlog::look() {
  // The ring first, or a tile on its way from there to the store could be missed in both.
  ring_ = parts_.ring.state();
  const auto live =
      std::ranges::find_if(in_work_, [](const InWork& work) { return !work.deferred; });
  const std::uint64_t counted = progress_.lines;
  count_deferred(live == in_work_.end() ? kEveryLine : live->tile.lines.front().sequence, false);
  if (progress_.lines != counted) push({});

  const Deferrer::Counts counts = deferrer_.counts();
  // Catching up must not bring the ring to the brink, where live tiles would be deferred for it.
  const std::size_t spare = ring_.closed ? 1 : std::clamp<std::size_t>(parts_.ring.size(), 2, 3);
  pipeline::QueueState queues{.waiting_tiles = ring_.waiting,
                              .deferred_tiles = deferred_.size() + counts.unclaimed,
                              .ever_set_aside = counts.taken,
                              .ever_dropped = counts.dropped,
                              .can_catch_up = !deferred_.empty() && ring_.free >= spare,
                              .can_defer = parts_.store.has_room(),
                              .sensor_ended = ring_.closed,
                              .cancelled = ring_.cancelled,
                              .delivery_s = *delivery_s_};
  if (ring_.oldest_waiting) queues.oldest_captured = ring_.oldest_waiting->last.time;
  if (ring_.newest) {
    queues.newest_captured = ring_.newest->last.time;
    queues.newest_line = ring_.newest->last.sequence;
    queues.first_period_s = filling_s(*ring_.newest, parts_.ring.format().lines);
  }
  return queues;
}

std::optional<pipeline::Tile> Backlog::take_live() {
  const std::optional<pipeline::Tile> tile = parts_.ring.try_take();
  if (tile) in_work_.push_back({*tile, {}});
  return tile;
}

std::optional<pipeline::Tile> Backlog::take_deferred() {
  const std::optional<pipeline::TileRing::Slot> slot = parts_.ring.try_borrow();
  if (!slot) return {};
  const DeferredTile name = deferred_.front();
  const std::optional<pipeline::Tile> tile = parts_.store.read(name, *slot, clock_zero_);
  if (tile) {
    deferred_.pop_front();
    in_work_.push_back({*tile, name});
    return tile;
  }
  parts_.ring.release(slot->bytes);
  // Tiles leave the store in order, so a damaged one waits for those in work.
  if (in_work_.empty()) {
    deferred_.pop_front();
    progress_.count_lost_in_storage(name.valid_lines);
    progress_.count_caught_up(name.first_line, 0);
    leave_store(name, {});
  }
  return {};
}

void Backlog::finish(OutboxEntry map) {
  const auto [tile, deferred] = in_work_.front();
  in_work_.pop_front();
  const std::chrono::nanoseconds now = parts_.clock.now();
  if (deferred) {
    // Its wait is no latency of the live tiles.
    const std::chrono::nanoseconds captured = std::exchange(map.captured, std::nullopt).value();
    parts_.report.longest_deferral = std::max(parts_.report.longest_deferral, now - captured);
    ++parts_.report.tiles_caught_up;
    progress_.count_caught_up(deferred->first_line, deferred->valid_lines);
    leave_store(*deferred, std::move(map));
  } else {
    const std::uint64_t first_line = tile.lines.front().sequence;
    count_deferred(first_line, true);
    progress_.count_mapped(tile.valid_lines());
    progress_.count_lost(first_line + tile.lines.size() - progress_.lines, LossReason::camera);
    map.on_stored = [mean_s = delivery_s_, &clock = parts_.clock, sent = parts_.clock.now()] {
      learn_delay(*mean_s, Seconds(clock.now() - sent).count());
    };
    push(std::move(map));
  }
  parts_.ring.release(tile.bytes);
}

void Backlog::report(const pipeline::FlightEvent& event) {
  const bool is_news = event.kind == "tier" || event.kind == "caught_up" ||
                       event.kind == "sensor_back" || event.kind == "drift_over" ||
                       event.kind == "band_back";
  (is_news ? log_info : log_warning)(event.text);
  const std::chrono::nanoseconds now = parts_.clock.now();
  std::vector<LoggedEvent>& events = parts_.report.events;
  if (events.size() < ProcessingReport::kMostEvents)
    events.push_back({now, progress_.lines, event});
  const UnixTime date = clock_zero_ + std::chrono::floor<UnixTime::duration>(now);
  parts_.queue.push(event_entry(
      {date, progress_.lines, std::string(event.kind), std::string(event.reason), event.text},
      event.tier));
}

void Backlog::close(std::optional<std::uint64_t> lines) {
  deferrer_.stop_watching();
  count_deferred(kEveryLine, true);
  if (lines) progress_.count_lost(*lines - progress_.lines, LossReason::camera);
  progress_.ended = lines.has_value();
  push(lines ? end_entry(progress_) : OutboxEntry{});
}

/// Counts the tiles that the deferrer has stored or dropped.
void Backlog::count_deferred(std::uint64_t before_line, bool wait) {
  while (const std::optional<Deferrer::Outcome> outcome = deferrer_.claim(before_line, wait)) {
    const auto& [tile, lines, stored] = *outcome;
    progress_.count_deferred(stored ? tile.valid_lines : 0);
    progress_.count_lost(tile.first_line + lines - progress_.lines, LossReason::camera);
    if (!stored) continue;
    deferred_.push_back(tile);
    ++parts_.report.tiles_deferred;
  }
}

void Backlog::leave_store(const DeferredTile& tile, OutboxEntry entry) {
  entry.on_stored = [&store = parts_.store, tile] { store.remove(tile); };
  push(std::move(entry));
}

void Backlog::push(OutboxEntry entry) {
  const auto spent_mj = static_cast<std::uint64_t>(1000 * parts_.controls.status().energy_j);
  progress_.spent_mj = std::max(progress_.spent_mj, spent_mj);
  entry.progress = progress_;
  parts_.queue.push(std::move(entry));
}

}  // namespace swathe::firmware
