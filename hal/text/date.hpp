#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace swathe::hal {

/// Seconds since 1970, from a date in UTC such as 2027-01-31T12:00:00Z or 2027-01-31T12:00:00.25Z.
std::optional<double> parse_utc_date(std::string_view text);

/// The reverse, to the millisecond.
std::string format_utc_date(double unix_s);

}  // namespace swathe::hal
