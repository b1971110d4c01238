#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string_view>
#include <vector>

#include "ground/station/archive.hpp"
#include "ground/station/flight_log.hpp"
#include "ground/station/map_folder.hpp"
#include "ground/station/receiver.hpp"
#include "hal/clock/clock.hpp"
#include "hal/link/link.hpp"

namespace swathe::ground {

struct StationOptions {
  std::filesystem::path folder;
  hal::Warn on_warning = [](std::string_view /*message*/) {};
  /// Told of each product that arrives, once the flight's folder shows it.
  std::function<void(const FlightRecord&, const firmware::Packet&, const DecodedProduct&)>
      on_product = {};
};

/// Takes packets from any number of vehicles, in any order, and turns them into maps.
///
/// Each flight's map is in flights/ID/ under the folder, and the latest one in the folder itself.
class Station {
 public:
  /// Carries on from what the folder holds. `link` and `clock` must outlive it.
  Station(StationOptions options, hal::StationLink& link, const hal::Clock& clock);

  /// Stores, then acknowledges, then draws some of the packets that have arrived. Never waits for
  /// the link.
  void receive();

  /// Brings headers and pictures up to date, and returns the flights that had changed.
  std::vector<FlightRecord> publish();
  bool has_unpublished() const { return !changed_.empty(); }
  /// Whether a flight is complete, and not yet published so.
  bool has_newly_complete();

  std::optional<FlightRecord> latest_flight() { return archive_.latest_flight(); }
  std::vector<FlightRecord> latest_flights(std::size_t most) {
    return archive_.latest_flights(most);
  }
  firmware::Manifest manifest(std::uint64_t flight) { return archive_.manifest(flight); }
  MapFolder map_of(std::uint64_t flight) const;
  const StationCounts& counts() const { return receiver_.counts(); }
  /// How long `receive` can be left uncalled while nothing arrives.
  std::chrono::nanoseconds poll_interval() const { return receiver_.poll_interval(); }
  std::vector<Gap> gaps(std::size_t most) { return archive_.gaps(most); }

 private:
  void draw(const firmware::Packet& packet, const firmware::AnyMessage& message);
  FlightLog log_of(std::uint64_t flight) const;
  void publish_map(const FlightRecord& flight, bool is_latest);

  StationOptions options_;
  Archive archive_;
  Receiver receiver_;
  std::uint64_t drawn_;
  std::set<std::uint64_t> changed_;
  std::set<std::uint64_t> redrawn_;  // Those of them whose map has changed.
  bool restored_ = false;
};

/// Runs a station until `stop` is requested, sleeping while nothing arrives. Maps are published as
/// flights complete, every few seconds meanwhile, and at the end; `on_published` is told of each.
void serve(Station& station, hal::StationLink& link, const hal::Clock& clock,
           const std::stop_token& stop,
           const std::function<void(const FlightRecord&)>& on_published);

}  // namespace swathe::ground
