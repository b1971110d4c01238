#pragma once

#include <string>
#include <vector>

#include "firmware/wire/message.hpp"

namespace swathe::firmware {

/// Seals an acknowledgement for this vehicle and flight, in packets small enough for any link.
std::vector<std::string> seal_receipts(const std::string& vehicle, std::uint64_t flight,
                                       const Ack& ack);

}  // namespace swathe::firmware
