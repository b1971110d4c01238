#pragma once

#include <memory>

#include "config/mission.hpp"
#include "firmware/downlink/downlink.hpp"

namespace swathe::firmware {

std::unique_ptr<hal::VehicleLink> open_link(const config::LinkOptions& link);

DownlinkOptions downlink_options(const config::Mission& mission);

}  // namespace swathe::firmware
