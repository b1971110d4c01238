#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ground/simulation/joined_map.hpp"
#include "ground/station/station.hpp"
#include "hal/link/open_link.hpp"
#include "sim/scenario.hpp"

namespace swathe::ground {

/// A real station with its link. Its files can be spoiled, and another can take its place.
class SimulatedStation {
 public:
  SimulatedStation(StationOptions options, hal::LinkOptions link, sim::StationFaults faults);

  Station& current() { return station_.value(); }
  hal::StationLink& link() { return *link_; }
  const std::filesystem::path& folder() const { return options_.folder; }

  /// Makes the faults that are due by the scenario's time.
  void advance(std::chrono::nanoseconds now);

  /// Publishes the maps, and gives the flights of every station that there has been.
  std::vector<ReceivedFlight> publish();
  /// Of every station that there has been.
  std::uint64_t bytes_received() { return earlier_bytes_ + current().counts().bytes; }
  std::uint64_t packets_refused() { return earlier_refused_ + current().counts().refused; }

 private:
  void replace();

  StationOptions options_;
  hal::LinkOptions link_options_;
  sim::StationFaults faults_;
  std::unique_ptr<hal::StationLink> link_;
  std::optional<Station> station_;
  std::filesystem::path first_folder_ = options_.folder;
  int replacements_ = 0;
  std::vector<ReceivedFlight> earlier_flights_;
  std::uint64_t earlier_bytes_ = 0;
  std::uint64_t earlier_refused_ = 0;
};

/// More flights than a simulation has, unless its power is cut as often.
inline constexpr std::size_t kMostSimulatedFlights = 4096;

}  // namespace swathe::ground
