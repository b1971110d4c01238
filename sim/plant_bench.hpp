#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "pipeline/governor/workbench.hpp"
#include "sim/plant.hpp"

namespace swathe::sim {

/// A simulated camera, ring and storage. The rate and the length may be changed as it runs.
struct PayloadOptions {
  double line_rate_hz = 0;  ///< 0: a tile whenever the ring has room.
  std::size_t tile_lines = 64;
  std::uint64_t tiles = 0;  ///< Of the whole flight.
  std::size_t ring_tiles = 4;
  std::size_t storage_tiles = 0;
  double fetch_s = 0.005;  ///< To read a deferred tile.
};

/// Everything that happened, with times in seconds.
struct PlantLog {
  struct Tile {
    std::uint64_t number;
    std::size_t tier;
    bool deferred;
    double captured_s;
    double finished_s;
  };
  struct Moment {
    double time_s;
    double joules;
    double temperature_c;
    std::size_t deferred_tiles;
  };
  struct Event {
    double time_s;
    pipeline::FlightEvent event;
  };

  std::vector<Tile> mapped;
  std::vector<std::uint64_t> lost;
  std::vector<Moment> moments;  ///< Ten a second.
  std::vector<Event> events;
};

/// A payload on a Plant and a virtual clock, for the firmware's own scheduler to drive.
class PlantBench final : public pipeline::Workbench {
 public:
  PlantBench(Plant& plant, const PayloadOptions& payload) : options(payload), plant_(plant) {}

  pipeline::QueueState look() override;
  hal::MeterReadings read_meters() override { return plant_.readings(); }
  std::optional<double> take_live() override;
  std::optional<double> take_deferred() override;
  void start(std::size_t tier) override;
  void finish() override;
  void defer() override;
  void rest(std::chrono::nanoseconds time) override;
  void announce(const pipeline::FlightEvent& event) override;

  const hal::Clock& clock() const { return clock_; }
  double now_s() const { return std::chrono::duration<double>(clock_.now()).count(); }
  const PlantLog& log() const { return log_; }
  std::uint64_t captured_tiles() const { return captured_; }
  std::size_t held_tiles() const { return waiting_.size() + stored_.size(); }

  PayloadOptions options;

 private:
  struct Tile {
    std::uint64_t number;
    std::chrono::nanoseconds captured;
    bool deferred = false;
    std::size_t tier = 0;
  };

  void tick(double seconds, std::optional<std::size_t> tier);
  void capture();
  std::size_t free_slots() const;

  Plant& plant_;
  VirtualClock clock_;
  std::deque<Tile> waiting_;
  std::deque<Tile> stored_;
  std::deque<Tile> in_work_;
  std::uint64_t captured_ = 0;
  double filled_lines_ = 0;
  pipeline::QueueState counts_;
  PlantLog log_;
};

}  // namespace swathe::sim
