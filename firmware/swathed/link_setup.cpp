#include "firmware/swathed/link_setup.hpp"

#include "firmware/swathed/process_memory.hpp"

namespace swathe::firmware {
namespace {

/// A datagram of this size crosses Ethernet and most tunnels without being cut.
constexpr std::size_t kDatagramBytes = 1200;

std::chrono::nanoseconds from_seconds(double seconds) {
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace

std::unique_ptr<hal::VehicleLink> open_link(const config::LinkOptions& link) {
  hal::LinkOptions options{.endpoint = link.endpoint,
                           .most_message_bytes = kMostPacketBytes,
                           .mode = link.mode,
                           .insecure = link.insecure,
                           .apid = static_cast<std::uint16_t>(link.apid)};
  if (!link.secret_key.empty()) options.keys = hal::load_secret_key(link.secret_key);
  if (!link.station_key.empty()) options.peers = {hal::load_public_key(link.station_key)};
  return hal::connect_link(options);
}

DownlinkOptions downlink_options(const config::Mission& mission) {
  const config::LinkOptions& link = mission.link;
  const hal::LinkMode mode = hal::mode_for(link.mode, link.endpoint);
  DownlinkOptions options{
      .sender = {.resend_after = from_seconds(link.resend_after_s),
                 .rate_bit_s = link.rate_bit_s,
                 .most_packet_bytes = link.max_packet_bytes.value_or(
                     mode == hal::LinkMode::ccsds ? kDatagramBytes : kMostLinkPacketBytes),
                 .contacts = link.contacts,
                 .acknowledged = mode == hal::LinkMode::acknowledged,
                 .manifest_every = from_seconds(link.manifest_every_s)},
      .quota_bytes = static_cast<std::uint64_t>(mission.storage.outbox_mib * kMebibyte)};
  if (link.drain_timeout_s) options.drain_timeout = from_seconds(*link.drain_timeout_s);
  if (link.health_every_s) options.health_every = from_seconds(*link.health_every_s);
  return options;
}

}  // namespace swathe::firmware
