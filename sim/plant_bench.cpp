#include "sim/plant_bench.hpp"

#include <algorithm>

namespace swathe::sim {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kTickS = 0.001;
constexpr double kMomentS = 0.1;

}  // namespace

pipeline::QueueState PlantBench::look() {
  capture();
  pipeline::QueueState queues = counts_;
  if (!waiting_.empty()) queues.oldest_captured = waiting_.front().captured;
  queues.waiting_tiles = waiting_.size();
  queues.deferred_tiles = stored_.size();
  queues.can_catch_up = !stored_.empty() && free_slots() >= 3;
  queues.can_defer = stored_.size() < options.storage_tiles;
  queues.sensor_ended = captured_ >= options.tiles;
  return queues;
}

std::optional<double> PlantBench::take_live() {
  in_work_.push_back(waiting_.front());
  waiting_.pop_front();
  return 1;
}

std::optional<double> PlantBench::take_deferred() {
  in_work_.push_back(stored_.front());
  stored_.pop_front();
  tick(options.fetch_s, {});
  return 1;
}

void PlantBench::start(std::size_t tier) {
  in_work_.back().tier = tier;
}

void PlantBench::finish() {
  const Tile tile = in_work_.front();
  for (double work_s = plant_.draw_work_s(tile.tier); work_s > 1e-9;) {
    const double seconds = std::min(kTickS, work_s / plant_.speed());
    work_s -= seconds * plant_.speed();
    tick(seconds, tile.tier);
  }
  in_work_.pop_front();
  log_.mapped.push_back(
      {tile.number, tile.tier, tile.deferred, Seconds(tile.captured).count(), now_s()});
}

void PlantBench::defer() {
  Tile tile = waiting_.front();
  waiting_.pop_front();
  tile.deferred = true;
  ++counts_.ever_set_aside;
  if (stored_.size() < options.storage_tiles) {
    stored_.push_back(tile);
  } else {
    log_.lost.push_back(tile.number);
    ++counts_.ever_dropped;
  }
}

void PlantBench::rest(std::chrono::nanoseconds time) {
  const std::chrono::nanoseconds end = clock_.now() + time;
  for (const std::uint64_t before = captured_; clock_.now() < end && captured_ == before;) {
    tick(std::min(kTickS, Seconds(end - clock_.now()).count()), {});
  }
}

void PlantBench::announce(const pipeline::FlightEvent& event) {
  log_.events.push_back({now_s(), event});
}

void PlantBench::tick(double seconds, std::optional<std::size_t> tier) {
  plant_.advance(seconds, tier);
  clock_.sleep_until(clock_.now() + std::chrono::ceil<std::chrono::nanoseconds>(Seconds(seconds)));
  filled_lines_ += options.line_rate_hz * seconds;
  capture();
  if (now_s() >= kMomentS * static_cast<double>(log_.moments.size())) {
    log_.moments.push_back({now_s(), plant_.joules(), plant_.temperature_c(), stored_.size()});
  }
}

void PlantBench::capture() {
  const bool paced = options.line_rate_hz > 0;
  const auto tile_lines = static_cast<double>(options.tile_lines);
  while (captured_ < options.tiles && (paced ? filled_lines_ >= tile_lines : free_slots() > 0)) {
    const Tile tile{captured_++, clock_.now()};
    if (paced) filled_lines_ -= tile_lines;
    if (free_slots() == 0) {
      log_.lost.push_back(tile.number);
      continue;
    }
    waiting_.push_back(tile);
    counts_.newest_captured = tile.captured;
    counts_.newest_line = captured_ * options.tile_lines - 1;
    if (!paced) continue;
    counts_.first_period_s = tile_lines / options.line_rate_hz;
    if (free_slots() <= 1 && stored_.size() < options.storage_tiles) defer();
  }
}

std::size_t PlantBench::free_slots() const {
  return options.ring_tiles - waiting_.size() - in_work_.size();
}

}  // namespace swathe::sim
