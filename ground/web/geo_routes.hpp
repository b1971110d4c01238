#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "ground/station/archive.hpp"
#include "ground/web/web_server.hpp"

namespace swathe::ground {

/// Answers the requests of the page's geographic view. Any thread may call it.
class GeoRoutes {
 public:
  explicit GeoRoutes(std::filesystem::path station_folder) : folder_(std::move(station_folder)) {}

  /// For /flights/ID/geo/ROUTE. A new `log_revision` has the flight indexed anew.
  std::optional<WebContent> answer(const FlightRecord& flight, std::uint64_t log_revision,
                                   std::string_view route, const WebRequest& request);

 private:
  struct Indexed;

  std::shared_ptr<Indexed> index_of(std::uint64_t flight, std::uint64_t log_revision);

  std::filesystem::path folder_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Indexed>> recent_;  ///< The last used first.
};

}  // namespace swathe::ground
