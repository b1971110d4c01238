#pragma once

#include <memory>

#include "hal/link/open_link.hpp"

// The modes `acknowledged` and `pub` of connect_link and listen_link.
namespace swathe::hal {

std::unique_ptr<VehicleLink> connect_zeromq(const LinkOptions& options);
std::unique_ptr<StationLink> listen_zeromq(const LinkOptions& options);

}  // namespace swathe::hal
