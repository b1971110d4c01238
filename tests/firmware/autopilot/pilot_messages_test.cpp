#include "firmware/autopilot/pilot_messages.hpp"

#include <gtest/gtest.h>

namespace swathe::firmware {
namespace {

TEST(PilotMessages, a_flood_comes_at_a_pace_with_the_gravest_first) {
  PilotMessages messages;
  messages.note(Event{.kind = "tier", .reason = "power"});
  messages.note(Event{.kind = "fix_failed", .reason = "no_fix"});
  messages.note(Event{.kind = "fix_good"});
  messages.note(Event{.kind = "disk_degraded", .reason = "low_space"});
  messages.note(Event{.kind = "exposure_failed", .reason = "overexposed"});
  std::vector<std::pair<int, std::string>> told;
  for (int tenths = 0; tenths < 150; ++tenths) {
    if (tenths <= 40) messages.note(Alert{.place = Alert::Place{-33.123456, -151.2}});
    if (tenths == 50) messages.note(Detection{.name = std::string(32, 'x'), .line = 12});
    if (const auto text = messages.take(tenths / 10.0)) told.emplace_back(tenths, text->words);
  }
  const decltype(told) expected{{0, "Swathe: exposure failed, overexposed"},
                                {20, "Swathe: disk degraded, low space"},
                                {40, "Swathe: alert -33.12346,-151.20000 +40"},
                                {60, "Swathe: fix good"},
                                {140, "Swathe: " + std::string(31, 'x') + " in line 12"}};
  EXPECT_EQ(told, expected);
}

}  // namespace
}  // namespace swathe::firmware
