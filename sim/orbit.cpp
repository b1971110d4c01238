#include "sim/orbit.hpp"

#include "config/sections.hpp"
#include "hal/text/date.hpp"
#include "kernels/core/require.hpp"

namespace swathe::sim {

std::vector<std::string> Orbit::mission_keys(double start_unix_s) const {
  const auto date = [&](double time_s) { return hal::format_utc_date(start_unix_s + time_s); };
  const auto dates = [&](const hal::Interval& span) {
    return date(span.from_s) + "/" + date(span.to_s);
  };
  return {"service.enabled=true",
          "service.captures=" + config::list_of(captures.times_s(), date),
          "service.windows=" + config::list_of(windows.intervals, dates),
          "service.window_period_s=",
          "link.contacts=" + config::list_of(passes.intervals, dates),
          "link.contact_period_s="};
}

void read_orbit(config::Settings& settings, Orbit& orbit, const std::string& file) {
  read_times(settings, "orbit.captures_at_s", orbit.captures);
  read_times(settings, "orbit.windows", orbit.windows);
  read_times(settings, "orbit.passes", orbit.passes);
  kernels::require(
      orbit.is_flown() ? !orbit.passes.empty() : orbit.passes.empty() && orbit.windows.empty(),
      file, ": an orbit needs both orbit.captures_at_s and orbit.passes");
}

}  // namespace swathe::sim
