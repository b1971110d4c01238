#include "firmware/autopilot/capture_policy.hpp"

#include <gtest/gtest.h>

#include "firmware/autopilot/mavlink_camera.hpp"
#include "tests/support/data.hpp"

namespace swathe::firmware {
namespace {

using hal::mavlink::CommandId;
using Contact = hal::VehicleState::Contact;

/// A vehicle on the equator that has been seen parked, and flies north at 10 m/s.
struct Sortie {
  explicit Sortie(const config::CaptureRules& rules = {}, bool follows_plan = true)
      : policy(rules, follows_plan) {
    wait(1);
    vehicle.is_armed = true;
  }

  /// Each gives the reason for a pause, or nothing.
  std::string_view wait(double seconds) {
    now_s += seconds;
    policy.trigger().advance(vehicle, now_s);
    policy.decide(vehicle, now_s);
    return policy.hold() ? policy.hold()->reason : "";
  }
  std::string_view fly(double metres) {
    vehicle.position.value().latitude_deg += metres / 110'574;
    return wait(metres / 10);
  }
  std::string_view hear(CommandId id, std::array<float, 5> params = {}) {
    wait(0);
    policy.trigger().obey({id, params}, vehicle, now_s);
    return wait(0);
  }
  std::string_view picture() { return hear(CommandId::image_start, {0, 0, 1, ++pictures}); }

  CapturePolicy policy;
  hal::VehicleState vehicle{1, Contact::heard, false, hal::VehicleState::Position{}, 0};
  double now_s = 0;
  float pictures = 0;
};

TEST(CapturePolicy, every_start_has_its_stop) {
  using Step = std::pair<CommandId, std::array<float, 5>>;
  const std::vector<std::pair<Step, Step>> pairs{
      {{CommandId::trigger_distance, {25, 0, 1}}, {CommandId::trigger_distance, {0, 0, 1}}},
      {{CommandId::oblique_survey, {25}}, {CommandId::oblique_survey, {0}}},
      {{CommandId::trigger_interval, {500}}, {CommandId::trigger_control, {0, -1, -1}}},
      {{CommandId::trigger_control, {1, -1, -1}}, {CommandId::trigger_control, {-1, -1, 1}}},
      {{CommandId::image_start, {0, 2, 0, NAN}}, {CommandId::image_stop, {}}},
      {{CommandId::video_start, {}}, {CommandId::video_stop, {}}}};
  for (const auto& [start, stop] : pairs) {
    Sortie sortie;
    EXPECT_EQ(sortie.fly(10), "plan");
    EXPECT_EQ(sortie.hear(start.first, start.second), "");
    sortie.picture();
    EXPECT_EQ(sortie.fly(5000), "");
    EXPECT_EQ(sortie.hear(stop.first, stop.second), "plan");
    EXPECT_EQ(sortie.picture(), "plan") << "a strip's last picture begins nothing";
  }
}

TEST(CapturePolicy, a_paused_trigger_resumes_only_what_was_started_and_landing_ends_all) {
  Sortie sortie;
  EXPECT_EQ(sortie.hear(CommandId::trigger_control, {-1, -1, 0}), "plan");
  sortie.hear(CommandId::trigger_distance, {25});
  sortie.hear(CommandId::trigger_control, {-1, -1, 1});
  EXPECT_EQ(sortie.hear(CommandId::trigger_control, {-1, -1, 0}), "");
  sortie.vehicle.is_armed = false;
  EXPECT_EQ(sortie.wait(1), "plan");
  EXPECT_EQ(sortie.hear(CommandId::image_start, {0, 2, 5}), "");
  EXPECT_EQ(sortie.wait(9), "");
  EXPECT_EQ(sortie.wait(2), "plan");
  EXPECT_EQ(sortie.picture(), "");
  EXPECT_EQ(sortie.wait(6), "plan");
}

TEST(CapturePolicy, single_pictures_make_a_strip_that_ends_at_a_turn_or_when_one_is_overdue) {
  Sortie sortie;
  sortie.vehicle.yaw_rad = 1.57;
  sortie.picture();
  sortie.vehicle.yaw_rad = 0;
  EXPECT_EQ(sortie.fly(40), "") << "it turned onto the strip after the first picture";
  sortie.picture();
  EXPECT_EQ(sortie.wait(100), "") << "it hovers";
  EXPECT_EQ(sortie.fly(40), "");
  sortie.picture();
  sortie.fly(5);
  sortie.picture();
  EXPECT_EQ(sortie.fly(40), "") << "an early picture is not the spacing";
  sortie.vehicle.yaw_rad = -0.6;
  EXPECT_EQ(sortie.fly(1), "plan");

  for (int picture = 0; picture < 4; ++picture) {
    sortie.fly(40);
    EXPECT_EQ(sortie.picture(), "");
  }
  EXPECT_EQ(sortie.fly(55), "");
  EXPECT_EQ(sortie.fly(10), "plan");
}

TEST(CapturePolicy, a_start_that_may_have_been_missed_is_assumed) {
  Sortie sortie;
  const hal::VehicleState flying = std::exchange(sortie.vehicle, {1, Contact::silent});
  EXPECT_EQ(sortie.wait(3), "");
  sortie.vehicle = flying;
  EXPECT_EQ(sortie.wait(1), "");
  EXPECT_EQ(sortie.policy.condition().reason, "unguided");
  EXPECT_EQ(sortie.hear(CommandId::trigger_distance, {0}), "plan");
  EXPECT_EQ(sortie.policy.condition().state, hal::PartState::good);

  CapturePolicy restarted({}, true);
  EXPECT_TRUE(restarted.hold());
  restarted.trigger().advance(flying, 0);
  restarted.decide(flying, 0);
  EXPECT_FALSE(restarted.hold());
}

TEST(CapturePolicy, all_rules_must_hold_and_one_that_cannot_be_judged_does_in_flight) {
  const test::TemporaryFolder folder;
  const auto field = folder.write("field.poly", "0.001 -1\n0.001 1\n0.002 1\n0.002 -1\n");
  Sortie sortie({true, field, 10, 30}, false);
  EXPECT_EQ(sortie.policy.hold().value().reason, "disarmed");
  EXPECT_EQ(sortie.wait(1), "altitude");
  sortie.vehicle.position.value().above_home_m = 30;
  EXPECT_EQ(sortie.fly(99), "boundary");
  EXPECT_EQ(sortie.wait(60), "boundary");
  EXPECT_EQ(sortie.policy.condition().reason, "idle");
  EXPECT_EQ(sortie.fly(2), "");
  sortie.vehicle.position.value().above_home_m = 28.5;
  EXPECT_EQ(sortie.fly(110), "");
  EXPECT_EQ(sortie.fly(25), "boundary");
  sortie.vehicle.position.reset();
  EXPECT_EQ(sortie.wait(1), "");
  EXPECT_EQ(sortie.policy.condition().reason, "unguided");

  Sortie parked({.least_altitude_m = 30}, false);
  parked.vehicle = {1, Contact::heard, false};
  EXPECT_EQ(parked.wait(1), "altitude");
}

TEST(MavlinkCamera, it_answers_only_what_is_for_it_and_refuses_nothing_that_was_for_everyone) {
  MavlinkCamera camera({.component = 101});
  PlanTrigger trigger;
  const auto answers = [&](int id, float first, std::uint8_t system, std::uint8_t component) {
    hal::mavlink::Message request{hal::mavlink::Kind::command_long, 255, 190};
    request.set(0, first);
    request.set(28, static_cast<std::uint16_t>(id));
    request.set(30, std::array{system, component});
    std::vector<hal::mavlink::Message> out;
    camera.answer(request, {7}, 0, trigger, out);
    std::vector<int> said;
    for (const hal::mavlink::Message& message : out)
      said.push_back(said.empty() ? message.get<std::uint8_t>(2) : static_cast<int>(message.kind));
    return said;  // The result, and then the messages.
  };
  using Said = std::vector<int>;
  for (const auto& [older, message] : {std::pair(521, 259), {522, 260}, {525, 261}, {527, 262}}) {
    EXPECT_EQ(answers(older, 1, 7, 101), (Said{0, message}));
    EXPECT_EQ(answers(512, static_cast<float>(message), 7, 101), (Said{0, message}));
  }
  EXPECT_EQ(answers(512, 269, 7, 101), Said{2});
  EXPECT_EQ(answers(512, NAN, 7, 101), Said{3});
  EXPECT_EQ(answers(400, 1, 7, 0), Said{});
  EXPECT_EQ(answers(2500, 0, 8, 101), Said{});
  EXPECT_EQ(answers(2500, 0, 7, 100), Said{});
  EXPECT_EQ(answers(2000, 100, 7, 0), Said{});
  EXPECT_FALSE(trigger.wants_capture());
  EXPECT_EQ(answers(2500, 0, 0, 0), Said{0});
  EXPECT_TRUE(trigger.wants_capture());
}

}  // namespace
}  // namespace swathe::firmware
