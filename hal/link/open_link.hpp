#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hal/link/keys.hpp"
#include "hal/link/link.hpp"

namespace swathe::hal {

enum class LinkMode {
  automatic,     ///< ccsds for UDP or a file, and acknowledged for any other.
  acknowledged,  ///< ZeroMQ's DEALER to ROUTER.
  pub,           ///< ZeroMQ's PUB to SUB.
  ccsds,         ///< Space Packets over UDP.
};

std::string_view to_string(LinkMode mode);
std::optional<LinkMode> parse_link_mode(std::string_view name);
/// Never automatic.
LinkMode mode_for(LinkMode mode, std::string_view endpoint);

struct LinkOptions {
  static constexpr std::uint16_t kDefaultApid = 100;

  std::string endpoint;
  std::size_t most_message_bytes;  ///< A ZeroMQ peer that sends more is disconnected.
  LinkMode mode = LinkMode::automatic;
  std::optional<KeyPair> keys = {};
  /// With `keys`: for a vehicle its station, and for a station the vehicles that it admits.
  std::vector<PublicKey> peers = {};
  bool insecure = false;  ///< Allows an endpoint beyond this machine without keys.
  std::uint16_t apid = kDefaultApid;
  /// Tells a whole message from other bytes, since a Space Packet has no checksum of its own. Only
  /// a file of recorded packets needs it, to find its place again after damage.
  std::function<bool(std::string_view message)> is_intact = {};
};

/// Connects in the background, and again whenever the connection drops. Both throw
/// std::invalid_argument for options that cannot work or are not safe.
std::unique_ptr<VehicleLink> connect_link(const LinkOptions& options);
/// The port `*` picks a free one. The endpoint file://PATH reads recorded Space Packets.
std::unique_ptr<StationLink> listen_link(const LinkOptions& options);

}  // namespace swathe::hal
