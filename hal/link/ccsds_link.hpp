#pragma once

#include <memory>

#include "hal/link/open_link.hpp"

// The mode `ccsds` of connect_link and listen_link: each message is the data field of one telemetry
// Space Packet (CCSDS 133.0-B), sent in a datagram of its own.
namespace swathe::hal {

std::unique_ptr<VehicleLink> connect_ccsds(const LinkOptions& options);
/// Takes any number of whole packets in a datagram, and passes over those of other APIDs.
std::unique_ptr<StationLink> listen_ccsds(const LinkOptions& options);

}  // namespace swathe::hal
