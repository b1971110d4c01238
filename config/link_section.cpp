#include "config/sections.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::config {

void read_timetable(Settings& settings, const std::string& key, const std::string& period_key,
                    hal::Timetable& timetable) {
  settings.custom(
      key, "",
      "a list of FROM/TO, in seconds from the start or in dates such as 2027-01-31T12:00:00Z",
      [&](const Setting& setting) {
        const auto intervals = hal::parse_intervals(setting.text);
        timetable.intervals = intervals.value_or(timetable.intervals);
        return intervals.has_value();
      });
  settings.number(period_key, timetable.period_s, 0, 1e9);
  for (const hal::Interval& interval : timetable.intervals) {
    kernels::require(
        timetable.period_s == 0 || timetable.period_s >= interval.to_s - interval.from_s,
        period_key, " is ", hal::format_number(timetable.period_s),
        ", which is shorter than one of ", key);
  }
}

void read_link(Settings& settings, LinkOptions& link) {
  settings.text("link.endpoint", link.endpoint);
  settings.custom("link.mode", std::string(to_string(link.mode)),
                  "one of auto, acknowledged, pub, ccsds", [&](const Setting& setting) {
                    const auto mode = hal::parse_link_mode(hal::lower_case(setting.text));
                    link.mode = mode.value_or(link.mode);
                    return mode.has_value();
                  });
  settings.limit("link.rate_bit_s", link.rate_bit_s, 1, 1e12);
  settings.custom("link.max_packet_bytes",
                  link.max_packet_bytes ? std::to_string(*link.max_packet_bytes) : "auto",
                  "a whole number from 256 to 65000, or auto", [&](const Setting& setting) {
                    link.max_packet_bytes = hal::parse_count(setting.text);
                    return setting.text == "auto" ||
                           (link.max_packet_bytes >= 256U && link.max_packet_bytes <= 65000U);
                  });
  read_timetable(settings, "link.contacts", "link.contact_period_s", link.contacts);
  settings.limit("link.drain_timeout_s", link.drain_timeout_s, 0, 1e8);
  settings.number("link.resend_after_s", link.resend_after_s, 0.01, 1e5);
  settings.limit("link.health_every_s", link.health_every_s, 0.01, 1e6);
  settings.number("link.manifest_every_s", link.manifest_every_s, 0.01, 1e6);
  settings.count("link.apid", link.apid, 0, 2046);
  settings.path("link.secret_key", link.secret_key);
  settings.path("link.station_key", link.station_key);
  std::string insecure = link.insecure ? "true" : "false";
  settings.choice("link.insecure", insecure, {"true", "false"});
  link.insecure = insecure == "true";
}

}  // namespace swathe::config
