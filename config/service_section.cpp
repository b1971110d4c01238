#include <algorithm>

#include "config/sections.hpp"
#include "hal/text/date.hpp"
#include "hal/text/text.hpp"
#include "kernels/core/require.hpp"

namespace swathe::config {

void read_service(Settings& settings, ServiceOptions& service) {
  settings.flag("service.enabled", service.is_enabled);
  settings.custom("service.captures", list_of(service.captures_unix_s, hal::format_utc_date),
                  "a list of dates such as 2027-01-31T12:00:00Z", [&](const Setting& setting) {
                    service.captures_unix_s.clear();
                    for (const std::string_view item : hal::split(items_of(setting.text), ",")) {
                      const double unix_s = hal::parse_utc_date(item).value_or(0);
                      if (!(unix_s > 0 && unix_s < 7e9)) return false;
                      service.captures_unix_s.push_back(unix_s);
                    }
                    return true;
                  });
  settings.count("service.capture_lines", service.capture_lines, 1,
                 ServiceOptions::kMostCaptureLines);
  settings.either("service.process", service.processes_later, "after_capture", "later");
  read_timetable(settings, "service.windows", "service.window_period_s", service.windows);
  kernels::require(std::ranges::all_of(service.windows.intervals, &hal::Interval::dated),
                   "service.windows must be dates, since seconds would begin anew with each start");
}

void read_blocks(Settings& settings, BlockRules& blocks) {
  settings.number("blocks.most_mib", blocks.most_mib, 0, 1e7);
  for (const std::string& name : settings.keys_under("blocks.skip_over"))
    blocks.skip_over.try_emplace(name, 1);
  settings.custom("blocks.skip_over", "", "a section of classes and shares, such as {Cloud: 0.3}",
                  [](const Setting& /*setting*/) { return false; });
  for (auto& [name, share] : blocks.skip_over)
    settings.number("blocks.skip_over." + name, share, 0, 1);
  settings.texts("blocks.first", blocks.first);
  settings.choice("blocks.coding", blocks.coding, {"ccsds123", "swathe"});
  settings.number("blocks.max_error", blocks.max_error, 0, 1e9);
}

}  // namespace swathe::config
