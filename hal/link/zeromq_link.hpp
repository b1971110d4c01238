#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "hal/link/link.hpp"

namespace swathe::hal {

struct ZeroMqOptions {
  std::string endpoint;            ///< tcp://HOST:PORT or ipc://PATH.
  std::size_t most_message_bytes;  ///< A peer that sends more is disconnected.
};

/// Throws std::invalid_argument unless it has the form of an endpoint.
void check_endpoint(const std::string& endpoint, bool listening);

/// A DEALER that connects in the background, and again whenever the connection drops.
std::unique_ptr<VehicleLink> connect_zeromq(const ZeroMqOptions& options);

/// A ROUTER. The port `*` picks a free one.
std::unique_ptr<StationLink> listen_zeromq(const ZeroMqOptions& options);

}  // namespace swathe::hal
