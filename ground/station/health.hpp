#pragma once

#include "firmware/wire/message.hpp"
#include "ground/cli/report.hpp"

namespace swathe::ground {

/// All of a health message but its time and tier, as the station logs it and a status shows it.
Report readings(const firmware::Health& health);

}  // namespace swathe::ground
