#pragma once

#include <cstddef>
#include <string_view>

#include "firmware/wire/control.hpp"

namespace swathe::firmware {

/// Lists one more message, with its lines if it is a class tile.
void add_to_notice(Dropped& notice, const PacketId& id, Priority priority,
                   std::string_view payload);

std::size_t count_messages(const Dropped& notice);

}  // namespace swathe::firmware
