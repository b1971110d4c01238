#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "firmware/wire/send_window.hpp"
#include "ground/station/command_queue.hpp"
#include "hal/link/link.hpp"

namespace swathe::ground {

/// Sends each vehicle its queued commands, one at a time and in order, until it has them on disk.
class Uplink {
 public:
  /// How often `advance` should be called while it is `active`.
  static constexpr std::chrono::milliseconds kInterval{200};

  Uplink(const std::filesystem::path& station_folder, hal::StationLink& link,
         std::function<void(std::string_view)> warn);

  /// A vehicle has spoken from this peer.
  void hear(const std::string& vehicle, const std::string& peer);
  /// Takes what concerns it of a whole message from a vehicle.
  void take(const firmware::Envelope& envelope, const firmware::AnyMessage& message);

  void advance(std::chrono::nanoseconds now);
  bool active() const { return !routes_.empty(); }

 private:
  struct Route {
    std::string peer;
    std::size_t packet_bytes = firmware::kLeastLinkPacketBytes;
    std::optional<firmware::SendWindow> window = {};
    std::uint64_t command = 0;  ///< The one in the window.
  };

  void look_at_queue();
  void begin(std::uint64_t id);

  CommandQueue queue_;
  hal::StationLink& link_;
  std::function<void(std::string_view)> warn_;
  std::map<std::string, Route> routes_;
  /// Of the queued commands read so far. A damaged one has none.
  std::map<std::uint64_t, std::optional<std::string>> vehicles_;
  std::chrono::nanoseconds look_due_{};
};

}  // namespace swathe::ground
