#include "tests/sim/closed_loop.hpp"

#include <algorithm>

namespace swathe::test {
namespace {

constexpr std::uint64_t kEndless = 1'000'000;
constexpr double kMomentsPerS = 10;

}  // namespace

ClosedLoop::ClosedLoop(const pipeline::Limits& limits, unsigned seed)
    : plant({.tiers = {{0.130, 20}, {0.070, 18}, {0.060, 18}, {0.025, 16}}}, seed),
      bench(plant, {.line_rate_hz = 320, .tiles = kEndless, .storage_tiles = 2000}),
      controls({limits}),
      power({hal::EnergySource::measured, 8, 10, 0.25}, 4) {
  power.calibrate({}, plant.readings().power_w.value.value());
}

void ClosedLoop::fly_until(double time_s) {
  if (!scheduler_) {
    const sim::PayloadOptions& payload = bench.options;
    pipeline::SchedulerOptions options{.tier_names = {"full", "one", "two", "three"},
                                       .accuracies = {0.84, 0.80, 0.83, 0.70},
                                       .self_test_s = {0.145, 0.070, 0.070, 0.024},
                                       .depth = depth,
                                       .tile_lines = payload.tile_lines,
                                       .ring_tiles = payload.ring_tiles,
                                       .paced = payload.line_rate_hz > 0};
    if (payload.tiles != kEndless) options.lines = payload.tiles * payload.tile_lines;
    scheduler_.emplace(options, bench, bench.clock(), controls, power);
  }
  while (flying_ && bench.now_s() < time_s) flying_ = scheduler_->step();
}

void ClosedLoop::land() {
  if (bench.options.tiles == kEndless) bench.options.tiles = bench.captured_tiles();
  fly_until(bench.now_s() + 3600);
  EXPECT_FALSE(flying_);
  std::vector<std::uint64_t> tiles = bench.log().lost;
  for (const sim::PlantLog::Tile& tile : bench.log().mapped) tiles.push_back(tile.number);
  std::ranges::sort(tiles);
  EXPECT_EQ(std::ranges::adjacent_find(tiles), tiles.end());
  EXPECT_EQ(tiles.size() + bench.held_tiles(), bench.captured_tiles());
  EXPECT_TRUE(bench.held_tiles() == 0 || scheduler_->out_of_energy());
}

double ClosedLoop::mean_w(double from_s, double to_s) const {
  const auto& moments = bench.log().moments;
  const auto at = [&](double time_s) {
    return moments.at(
        std::min(static_cast<std::size_t>(time_s * kMomentsPerS), moments.size() - 1));
  };
  return (at(to_s).joules - at(from_s).joules) / (at(to_s).time_s - at(from_s).time_s);
}

std::vector<double> ClosedLoop::window_means(double from_s, double to_s) const {
  const double window_s = controls.settings().limits.power_window_s;
  std::vector<double> means;
  for (double start_s = from_s; start_s + window_s <= to_s; start_s += 1 / kMomentsPerS) {
    means.push_back(mean_w(start_s, start_s + window_s));
  }
  return means;
}

double ClosedLoop::most_w(double from_s, double to_s) const {
  return std::ranges::max(window_means(from_s, to_s));
}

double ClosedLoop::least_w(double from_s, double to_s) const {
  return std::ranges::min(window_means(from_s, to_s));
}

double ClosedLoop::hottest_c() const {
  return std::ranges::max(bench.log().moments, {}, &sim::PlantLog::Moment::temperature_c)
      .temperature_c;
}

double ClosedLoop::on_time(double from_s, double to_s) const {
  const double deadline_s = controls.settings().limits.latency_ms.value() / 1000;
  double live = 0;
  double met = 0;
  for (const sim::PlantLog::Tile& tile : bench.log().mapped) {
    if (tile.deferred || tile.captured_s < from_s || tile.captured_s > to_s) continue;
    ++live;
    if (tile.finished_s - tile.captured_s <= deadline_s) ++met;
  }
  return met / live;
}

std::size_t ClosedLoop::events(std::string_view kind, std::string_view reason) const {
  return std::ranges::count_if(bench.log().events, [&](const sim::PlantLog::Event& logged) {
    return logged.event.kind == kind && (reason.empty() || logged.event.reason == reason);
  });
}

std::string ClosedLoop::story() const {
  std::string text;
  for (const auto& [time_s, event] : bench.log().events) {
    text += "\n" + std::to_string(time_s) + " " + event.text;
  }
  return text;
}

}  // namespace swathe::test
