#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "firmware/flight_plan.hpp"
#include "pipeline/tile_processor.hpp"
#include "pipeline/tile_ring.hpp"

namespace swathe::firmware {

/// What a flight runs on. All of it must outlive the flight.
struct Hardware {
  kernels::Executor& exec;
  hal::LineSensor& sensor;
  hal::VehicleLink& link;
  hal::Clock& clock;
};

/// What one run did. A resumed flight's earlier runs are not counted.
struct FlightReport {
  std::uint64_t flight = 0;
  bool resumed = false;
  bool ended = false;  ///< False if it was stopped first.
  std::uint64_t lines_processed = 0;
  std::uint64_t lines_lost = 0;
  std::vector<std::uint64_t> tiles_by_tier = {};
  std::optional<std::chrono::nanoseconds> first_line_time = {};
  DownlinkReport downlink = {};
  std::size_t packets_waiting = 0;  ///< Left in the outbox.
};

/// The firmware: capture, processing and downlink, each on a thread, joined by the tile ring and
/// the product queue.
class Flight {
 public:
  /// Opens the outbox and allocates what plan_flight lists. `model` must outlive the flight.
  Flight(const Hardware& hardware, const pipeline::Model& model, FlightOptions options);

  /// See run_self_test. It begins no flight and reads no line.
  std::chrono::nanoseconds self_test();

  /// Flies, once, until the sensor has ended and the ground has everything, or until the tiles
  /// already started when `stop` is requested are in the outbox. The calling thread processes.
  FlightReport run(const std::stop_token& stop = {});

 private:
  void take_off(FlightReport& report);
  void observe(ProductQueue& products, Progress progress, const std::stop_source& stop,
               FlightReport& report);

  Hardware hardware_;
  const pipeline::Model& model_;
  FlightOptions options_;
  FlightPlan plan_;
  Outbox outbox_;
  pipeline::TileRing ring_;
  pipeline::TileProcessor processor_;
};

}  // namespace swathe::firmware
