#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ground/station/archive.hpp"
#include "ground/web/web_server.hpp"
#include "hal/clock/clock.hpp"

namespace swathe::ground {

/// Answers the live page's requests. Maps and logs are read from the station's folder, so a browser
/// never holds up the link. Any thread may call it.
class LivePage {
 public:
  /// It lists those that it heard of last.
  static constexpr std::size_t kMostFlights = 256;

  /// `clock` must outlive it.
  LivePage(std::filesystem::path folder, const hal::Clock& clock)
      : folder_(std::move(folder)), clock_(clock) {}

  /// Lists a flight from before the station started.
  void remember(const FlightRecord& flight) { list(flight, {}); }
  /// Lists a flight of which something has just arrived.
  void update(const FlightRecord& flight) { list(flight, clock_.now()); }

  /// Nothing if there is no such path. Throws std::invalid_argument for a bad query.
  std::optional<WebContent> answer(const WebRequest& request) const;

 private:
  struct Listed {
    FlightRecord flight;
    std::uint64_t first_turn = 0;
    std::uint64_t last_turn = 0;
    std::optional<std::chrono::nanoseconds> heard;
  };

  void list(const FlightRecord& flight, std::optional<std::chrono::nanoseconds> heard);
  std::optional<FlightRecord> find(std::string_view name) const;
  std::string flights_json() const;

  std::filesystem::path folder_;
  const hal::Clock& clock_;
  mutable std::mutex mutex_;
  std::map<std::string, Listed, std::less<>> flights_;
  std::uint64_t turns_ = 0;
};

}  // namespace swathe::ground
