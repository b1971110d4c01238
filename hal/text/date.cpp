#include "hal/text/date.hpp"

#include <array>
#include <cmath>
#include <ctime>

#include "hal/text/text.hpp"

namespace swathe::hal {

std::optional<double> parse_utc_date(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* end = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (end == nullptr || !terminated.ends_with('Z')) return {};
  const std::string_view decimals(end, &terminated.back());
  const std::optional<double> fraction = decimals.empty() ? 0 : parse_number(decimals);
  if (!fraction || *fraction >= 1 || !(decimals.empty() || decimals.starts_with('.'))) return {};
  const int day = parts.tm_mday;
  const std::time_t seconds = timegm(&parts);
  // timegm makes 2 March of 30 February.
  if (parts.tm_mday != day) return {};
  return static_cast<double>(seconds) + *fraction;
}

std::string format_utc_date(double unix_s) {
  const long long unix_ms = std::llround(1000 * unix_s);
  const std::time_t seconds = unix_ms / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> whole{};
  std::strftime(whole.data(), whole.size(), "%Y-%m-%dT%H:%M:%S", &parts);
  const std::string decimals = "." + std::to_string(1000 + unix_ms % 1000).substr(1);
  return whole.data() + (unix_ms % 1000 == 0 ? "" : decimals) + "Z";
}

}  // namespace swathe::hal
