#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "firmware/wire/control.hpp"

namespace swathe::firmware {

/// Lists one more message, with its lines if it is a class tile.
void add_to_notice(Dropped& notice, const PacketId& id, Priority priority,
                   std::string_view payload);

std::size_t count_messages(const Dropped& notice);

/// Lists the same messages in as few notices as it can. Neighbouring runs of different priorities
/// are joined too, and take the more urgent one.
std::vector<Dropped> merge(Dropped notice);

}  // namespace swathe::firmware
