#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ground/cli/options.hpp"
#include "ground/station/station.hpp"
#include "ground/web/live_page.hpp"
#include "hal/link/publisher.hpp"

namespace swathe::ground {

/// --http, its options, and --publish.
struct LiveOutputArguments {
  std::optional<WebAddress> http;
  bool takes_commands = false;
  std::filesystem::path underlay;
  std::string publish;

  void declare(Options& options);
};

/// Where a station's products go besides its folder: to the live page, and to subscribers.
class LiveOutputs {
 public:
  /// Listens at once, so that a port in use is refused before the folder is touched.
  LiveOutputs(const LiveOutputArguments& arguments, const std::filesystem::path& folder);

  /// A line for each output that says where it is.
  std::string addresses() const;

  /// Has a station with these options feed it, besides whatever they call already. It must outlive
  /// the station.
  void attach(StationOptions& options);

 private:
  void show(const FlightRecord& flight, const firmware::Packet& packet,
            const DecodedProduct& product);

  std::string token_;  ///< Empty while the page takes no commands.
  LivePage page_;
  std::optional<WebServer> server_;
  std::optional<hal::Publisher> publisher_;
};

}  // namespace swathe::ground
