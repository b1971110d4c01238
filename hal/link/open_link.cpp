#include "hal/link/open_link.hpp"

#include <array>

#include "hal/link/ccsds_link.hpp"
#include "hal/link/endpoint.hpp"
#include "hal/link/packet_file.hpp"
#include "hal/link/zeromq_link.hpp"

namespace swathe::hal {
namespace {

constexpr std::array<std::string_view, 4> kModeNames{"auto", "acknowledged", "pub", "ccsds"};
constexpr std::string_view kFileScheme = "file://";

/// Returns whether the link is ZeroMQ's. `advice` says how this end gets keys, or does without.
bool check(const LinkOptions& options, bool listening, const std::string& advice) {
  const std::string& text = options.endpoint;
  const Endpoint endpoint = parse_endpoint(text, listening);
  const bool is_udp = endpoint.transport == Endpoint::Transport::udp;
  const LinkMode mode = mode_for(options.mode, text);
  if (is_udp != (mode == LinkMode::ccsds)) {
    refuse_endpoint(text, "does not suit the mode " + std::string(to_string(mode)) +
                              "; udp:// goes with ccsds, and only with it");
  }
  if (is_udp && options.keys) refuse_endpoint(text, "cannot have keys: ccsds is not encrypted");
  if (options.keys.has_value() == options.peers.empty()) {
    refuse_endpoint(text, "has only half of its keys; " + advice);
  }
  if (!options.keys && !options.insecure && !endpoint.is_local()) {
    refuse_endpoint(text, "is beyond this machine and has no keys; " + advice);
  }
  return !is_udp;
}

}  // namespace

std::string_view to_string(LinkMode mode) {
  return kModeNames.at(static_cast<std::size_t>(mode));
}

std::optional<LinkMode> parse_link_mode(std::string_view name) {
  for (std::size_t i = 0; i < kModeNames.size(); ++i) {
    if (kModeNames[i] == name) return static_cast<LinkMode>(i);
  }
  return {};
}

LinkMode mode_for(LinkMode mode, std::string_view endpoint) {
  if (mode != LinkMode::automatic) return mode;
  return endpoint.starts_with("udp://") || endpoint.starts_with(kFileScheme)
             ? LinkMode::ccsds
             : LinkMode::acknowledged;
}

std::unique_ptr<VehicleLink> connect_link(const LinkOptions& options) {
  return check(options, false, "set link.secret_key and link.station_key, or link.insecure: true")
             ? connect_zeromq(options)
             : connect_ccsds(options);
}

std::unique_ptr<StationLink> listen_link(const LinkOptions& options) {
  if (const std::string& text = options.endpoint; text.starts_with(kFileScheme)) {
    if (mode_for(options.mode, text) != LinkMode::ccsds || options.keys || !options.peers.empty())
      refuse_endpoint(text, "is a file of Space Packets, so it takes no other mode and no keys");
    return open_packet_file(text.substr(kFileScheme.size()), options);
  }
  return check(options, true, "give --key and --allow, or --insecure") ? listen_zeromq(options)
                                                                       : listen_ccsds(options);
}

}  // namespace swathe::hal
