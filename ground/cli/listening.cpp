#include "ground/cli/listening.hpp"

#include "firmware/wire/limits.hpp"
#include "firmware/wire/packet.hpp"

namespace swathe::ground {

void ListenArguments::declare(Options& options) {
  using hal::LinkMode;
  options
      .text("--listen", endpoint_,
            "tcp://HOST:PORT, udp://HOST:PORT or ipc://PATH; port * picks a free one. "
            "file://PATH reads recorded Space Packets, and ends with them")
      .required()
      .value_name = "ENDPOINT";
  Choices<LinkMode> modes;
  for (const LinkMode mode :
       {LinkMode::automatic, LinkMode::acknowledged, LinkMode::pub, LinkMode::ccsds}) {
    modes.emplace_back(to_string(mode), mode);
  }
  options.choice("--mode", mode_, modes, "As the vehicles' link.mode");
  options.count("--apid", apid_, 0, 2046, "As the vehicles' link.apid");
  options.path("--key", key_, "The station's .key file, from swathe keygen");
  options.paths("--allow", allowed_, "A vehicle's .pub file, or a folder of them");
  options.flag("--insecure", insecure_, "Listen beyond this machine without keys");
}

std::unique_ptr<hal::StationLink> ListenArguments::open() const {
  return hal::listen_link(
      {.endpoint = endpoint_,
       .most_message_bytes = firmware::kMostPacketBytes,
       .mode = mode_,
       .keys = key_.empty() ? std::nullopt : std::optional(hal::load_secret_key(key_)),
       .peers = hal::load_public_keys(allowed_),
       .insecure = insecure_,
       .apid = static_cast<std::uint16_t>(apid_),
       .is_intact = firmware::has_right_checksum});
}

}  // namespace swathe::ground
