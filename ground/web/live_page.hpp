#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ground/cli/report.hpp"
#include "ground/station/station.hpp"
#include "ground/web/geo_routes.hpp"
#include "ground/web/page_commands.hpp"
#include "ground/web/underlay.hpp"
#include "ground/web/web_server.hpp"
#include "hal/clock/clock.hpp"

namespace swathe::ground {

/// Answers the live page's requests. Maps and logs are read from the station's folder, so a browser
/// never holds up the link. Any thread may call it.
class LivePage {
 public:
  /// `clock` must outlive it.
  LivePage(std::filesystem::path folder, const hal::Clock& clock, std::optional<Underlay> underlay,
           bool takes_commands);

  /// Also lists the station's latest flights, of which some may be from before it started.
  void set_status(const StationStatus& status);
  /// Lists a flight of which something has just arrived, with its readings if that was health.
  void update(const FlightRecord& flight, std::optional<Report> health);

  /// Nothing if there is no such path. Throws std::invalid_argument for a bad query.
  std::optional<WebContent> answer(const WebRequest& request);

 private:
  struct Listed {
    FlightRecord flight;
    std::optional<std::chrono::nanoseconds> heard = {};
    std::optional<std::chrono::nanoseconds> health_heard = {};
    std::optional<Report> health = {};
  };

  Listed& list(const FlightRecord& flight);
  std::optional<FlightRecord> find(std::string_view name) const;
  bool is_in_progress(const FlightRecord& flight) const;
  Report describe_flights() const;
  std::optional<WebContent> answer_post(const WebRequest& request);
  std::optional<WebContent> answer_for_flight(std::span<const std::string_view> parts,
                                              const WebRequest& request);

  std::filesystem::path folder_;
  const hal::Clock& clock_;
  const std::optional<Underlay> underlay_;
  GeoRoutes geo_routes_;
  std::optional<PageCommands> commands_;
  mutable std::mutex mutex_;  ///< Guards what follows.
  std::map<std::string, Listed, std::less<>> flights_;
  std::vector<hal::Condition> troubles_;
  std::uint64_t log_revision_ = 0;
};

}  // namespace swathe::ground
