#include "firmware/processing/flight_bench.hpp"

#include <algorithm>
#include <limits>

#include "firmware/supervision/log.hpp"

namespace swathe::firmware {
namespace {

using std::chrono::nanoseconds;
using Seconds = std::chrono::duration<double>;

constexpr std::uint64_t kEveryLine = std::numeric_limits<std::uint64_t>::max();

UnixTime as_date(UnixTime clock_zero, nanoseconds time) {
  return clock_zero + std::chrono::floor<UnixTime::duration>(time);
}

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

FlightBench::FlightBench(const Parts& parts, std::uint64_t flight, const Progress& progress,
                         bool paced)
    : parts_(parts),
      progress_(progress),
      clock_zero_(as_date(date_now(), -parts.clock.now())),
      delivery_s_(std::make_shared<std::atomic<double>>(0)),
      deferrer_(parts.ring, parts.store, paced, clock_zero_) {
  const std::vector<DeferredTile> left = parts.store.open(flight, progress_);
  deferred_.assign(left.begin(), left.end());
}

pipeline::QueueState FlightBench::look() {
  // The ring first, or a tile on its way from there to the store could be missed in both.
  ring_ = parts_.ring.state();
  const auto live = std::ranges::find_if(jobs_, [](const Job& job) { return !job.deferred; });
  const std::uint64_t settled = progress_.lines;
  settle(live == jobs_.end() ? kEveryLine : live->tile.lines.front().sequence, false);
  if (progress_.lines != settled) push({});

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

hal::MeterReadings FlightBench::read_meters() {
  const hal::MeterReadings readings = parts_.meters.read();
  parts_.report.hottest_c = std::max(parts_.report.hottest_c, readings.temperature_c);
  return readings;
}

std::optional<double> FlightBench::take_live() {
  const std::optional<pipeline::Tile> tile = parts_.ring.try_take();
  if (!tile) return {};
  return take({*tile, {}});
}

std::optional<double> FlightBench::take_deferred() {
  const std::optional<pipeline::TileRing::Slot> slot = parts_.ring.try_borrow();
  if (!slot) return {};
  const DeferredTile name = deferred_.front();
  const std::optional<pipeline::Tile> tile = parts_.store.read(name, *slot, clock_zero_);
  if (tile) {
    deferred_.pop_front();
    return take({*tile, name});
  }
  parts_.ring.release(slot->bytes);
  // Tiles leave the store in order, so a damaged one waits for those in work.
  if (jobs_.empty()) {
    deferred_.pop_front();
    progress_.lines_lost += name.valid_lines;
    leave_store(name, {});
  }
  return {};
}

double FlightBench::take(const Job& job) {
  jobs_.push_back(job);
  return static_cast<double>(std::ranges::count(job.tile.lines, true, &hal::LineInfo::valid)) /
         static_cast<double>(job.tile.format.lines);
}

void FlightBench::start(std::size_t tier) {
  const pipeline::Tile& tile = jobs_.back().tile;
  parts_.processor.start(tile,
                         recorded_tier(tile, parts_.report.tiles_by_tier.size()).value_or(tier));
}

void FlightBench::finish() {
  const Job job = jobs_.front();
  jobs_.pop_front();
  const pipeline::TileProducts made = parts_.processor.finish();
  ++parts_.report.tiles_by_tier[made.tier];
  if (parts_.recorder != nullptr) parts_.recorder->note(job.tile, model_id_, made.tier);
  deliver_extras(job.tile, made);
  if (job.deferred) {
    Progress ignored;
    OutboxEntry product = tile_product(job.tile, made, clock_zero_, ignored);
    parts_.report.longest_deferral =
        std::max(parts_.report.longest_deferral, parts_.clock.now() - product.captured.value());
    ++parts_.report.tiles_caught_up;
    product.captured.reset();
    leave_store(*job.deferred, std::move(product));
  } else {
    settle(made.first_line, true);
    OutboxEntry product = tile_product(job.tile, made, clock_zero_, progress_);
    product.on_stored = [mean_s = delivery_s_, &clock = parts_.clock, sent = parts_.clock.now()] {
      learn_delay(*mean_s, Seconds(clock.now() - sent).count());
    };
    push(std::move(product));
  }
  parts_.ring.release(job.tile.bytes);
}

// They go before the class tile, whose progress tells a restart that the tile is done.
void FlightBench::deliver_extras(const pipeline::Tile& tile, const pipeline::TileProducts& made) {
  for (const pipeline::FlightEvent& event : parts_.maker.events(tile, made)) announce(event);
  for (OutboxEntry& product : parts_.maker.products(tile, made, clock_zero_, parts_.clock.now()))
    parts_.products.push(std::move(product));
}

void FlightBench::adopt(std::uint32_t model_id) {
  model_id_ = model_id;
  parts_.maker.adopt(parts_.processor, model_id);
}

void FlightBench::defer() {
  deferrer_.defer_oldest();
}

void FlightBench::rest(nanoseconds time) {
  parts_.ring.wait(ring_.version, time);
}

void FlightBench::announce(const pipeline::FlightEvent& event) {
  const bool is_news = event.kind == "tier" || event.kind == "caught_up" ||
                       event.kind == "sensor_back" || event.kind == "drift_over" ||
                       event.kind == "band_back";
  (is_news ? log_info : log_warning)(event.text);
  const nanoseconds now = parts_.clock.now();
  std::vector<LoggedEvent>& events = parts_.report.events;
  if (events.size() < ProcessingReport::kMostEvents)
    events.push_back({now, progress_.lines, event});
  parts_.products.push(
      event_product({as_date(clock_zero_, now), progress_.lines, std::string(event.kind),
                     std::string(event.reason), event.text},
                    event.tier));
}

void FlightBench::close(std::optional<std::uint64_t> lines) {
  deferrer_.stop_watching();
  settle(kEveryLine, true);
  parts_.products.push(parts_.maker.close(lines.has_value()));
  push(lines ? end_product(*lines, progress_) : OutboxEntry{});
}

void FlightBench::settle(std::uint64_t before_line, bool wait) {
  while (const std::optional<Deferrer::Outcome> outcome = deferrer_.claim(before_line, wait)) {
    const DeferredTile& tile = outcome->tile;
    const std::uint64_t kept_lines = outcome->stored ? tile.valid_lines : 0;
    progress_.skip_to(tile.first_line);
    progress_.lines += outcome->lines;
    progress_.lines_deferred += kept_lines;
    progress_.lines_lost += outcome->lines - kept_lines;
    if (!outcome->stored) continue;
    deferred_.push_back(tile);
    ++parts_.report.tiles_deferred;
  }
}

void FlightBench::leave_store(const DeferredTile& tile, OutboxEntry product) {
  progress_.lines_deferred -= std::min(progress_.lines_deferred, tile.valid_lines);
  progress_.caught_up = tile.first_line + 1;
  product.on_stored = [&store = parts_.store, tile] { store.remove(tile); };
  push(std::move(product));
}

void FlightBench::push(OutboxEntry product) {
  const auto spent_mj = static_cast<std::uint64_t>(1000 * parts_.controls.status().energy_j);
  progress_.spent_mj = std::max(progress_.spent_mj, spent_mj);
  product.progress = progress_;
  parts_.products.push(std::move(product));
}

}  // namespace swathe::firmware
