#include "hal/pose/autopilot.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

namespace swathe::hal {
namespace {

using mavlink::Kind;
using mavlink::Message;

std::chrono::nanoseconds local_time(double seconds) {
  return std::chrono::nanoseconds(std::llround((1000 + seconds) * 1e9));
}

Message heartbeat_of(std::uint8_t system, std::uint8_t type, std::uint8_t autopilot) {
  Message message{Kind::heartbeat, system, mavlink::kAutopilot};
  message.set(4, type);
  message.set(5, autopilot);
  return message;
}

/// An autopilot on a virtual clock. Its altitude in metres is the true time in seconds, so the
/// error of a pose shows at once.
class AutopilotTest : public testing::Test {
 protected:
  static constexpr double kStepS = 0.02;

  void fly(double seconds) {
    for (long steps = std::lround(seconds / kStepS); steps > 0; --steps, ++step_) {
      boot_s_ += clock_rate_ * kStepS;
      if (speaks_) speak();
      for (; !wire_.empty() && wire_.front().first <= now_s(); wire_.pop_front()) {
        autopilot_.hear(wire_.front().second, local_time(now_s()));
      }
      autopilot_.assess(local_time(now_s()));
      if (step_ % 50 == 0) answer(autopilot_.greeting());
      if (step_ % 50 == 0) answer(autopilot_.enquiry(local_time(now_s())));
      for (const Condition& condition : autopilot_.conditions()) {
        if (condition.state != PartState::good) faults_.insert(condition.reason);
      }
      // A tile's lines ask when it is full, which is a little later.
      if (const auto pose = pose_at(now_s() - 0.5); pose && !pose->stale && now_s() > 0.5) {
        worst_s_ = std::max(worst_s_, std::abs(pose->altitude_m - (now_s() - 0.5)));
        ++fresh_steps_;
      }
    }
  }

  double fresh_share_of_next(double seconds) {
    fresh_steps_ = 0;
    fly(seconds);
    return fresh_steps_ * kStepS / seconds;
  }

  double now_s() const { return step_ * kStepS; }
  std::optional<Pose> pose_at(double time_s) const {
    return autopilot_.pose_of({.time = local_time(time_s)});
  }
  std::string own_reason() const { return autopilot_.conditions()[0].reason; }
  std::string fix_reason() const { return autopilot_.conditions()[1].reason; }

  Message stamped(Kind kind) const {
    Message message{kind, 7, mavlink::kAutopilot};
    message.set(0, static_cast<std::uint32_t>(std::llround(boot_s_ * 1000)));
    return message;
  }
  void send(const Message& message) {
    wire_.emplace_back(now_s() + delay_s_(), encode(message, 0));
  }

  Autopilot autopilot_{{}};
  bool speaks_ = true;
  double boot_s_ = 600;
  double clock_rate_ = 1;
  std::function<double()> delay_s_ = [] { return 0; };
  std::uint8_t fix_type_ = 3;
  std::map<Kind, double> rates_hz_{{Kind::attitude, 50},
                                   {Kind::global_position_int, 25},
                                   {Kind::gps_raw_int, 5},
                                   {Kind::heartbeat, 1}};
  double most_rate_hz_ = 0;
  bool acknowledges_ = true;
  bool echoes_ = false;
  std::map<Kind, int> refusals_;
  std::set<std::string> faults_;
  double worst_s_ = 0;

 private:
  void speak() {
    if (fix_type_ >= 3) altitude_m_ = now_s();
    for (const auto& [kind, rate_hz] : rates_hz_) {
      if (step_ % std::lround(1 / (rate_hz * kStepS)) != 0) continue;
      Message message = kind == Kind::heartbeat ? heartbeat_of(7, 2, 3) : stamped(kind);
      if (kind == Kind::global_position_int) {
        message.set<std::int32_t>(4, 1);
        message.set(16, static_cast<std::int32_t>(std::lround(altitude_m_ * 1000)));
      }
      if (kind == Kind::gps_raw_int) message.set(28, fix_type_);
      if (kind == Kind::gps2_raw) message.set<std::uint8_t>(32, 3);
      if (kind == Kind::attitude_quaternion) message.set(4, std::cos(0.05F));
      if (kind == Kind::attitude_quaternion) message.set(12, std::sin(0.05F));
      send(message);
    }
  }

  void answer(const std::string& bytes) {
    mavlink::Parser parser;
    parser.add(bytes);
    while (std::optional<Message> message = parser.next()) {
      message->component = mavlink::kAutopilot;
      if (speaks_ && echoes_ && message->kind == Kind::timesync) send(*message);
      if (!speaks_ || message->kind != Kind::command_long) continue;
      const auto kind = static_cast<Kind>(message->get<float>(0));
      const double rate_hz = 1e6 / message->get<float>(4);
      const bool accepts = rate_hz <= most_rate_hz_ && kind != Kind::gimbal_device_attitude_status;
      if (accepts) rates_hz_[kind] = rate_hz;
      if (!accepts) ++refusals_[kind];
      Message ack{Kind::command_ack, 7, mavlink::kAutopilot};
      ack.set(0, mavlink::kSetMessageInterval);
      ack.set<std::uint8_t>(2, accepts ? 0 : 2);
      if (acknowledges_) send(ack);
    }
  }

  int step_ = 0;
  int fresh_steps_ = 0;
  double altitude_m_ = 0;
  std::deque<std::pair<double, std::string>> wire_;
};

using Faults = std::set<std::string>;

TEST_F(AutopilotTest, a_healthy_one_is_listened_to_and_then_good) {
  fly(1);
  EXPECT_EQ(own_reason(), kListening);
  EXPECT_TRUE(pose_at(-0.2).value().stale);
  EXPECT_GT(fresh_share_of_next(20), 0.99);
  EXPECT_EQ(autopilot_.conditions(), (std::vector<Condition>{{"autopilot"}, {"fix"}}));
  EXPECT_EQ(faults_, Faults{});
  EXPECT_LT(worst_s_, 0.002);
}

TEST_F(AutopilotTest, silence_fails_after_a_grace_and_is_held_when_it_ends) {
  speaks_ = false;
  fly(4);
  EXPECT_EQ(faults_, Faults{});
  fly(2);
  EXPECT_EQ(autopilot_.conditions()[0].state, PartState::failed);
  speaks_ = true;
  fly(2);
  EXPECT_EQ(own_reason(), "silent");
  fly(2);
  EXPECT_EQ(own_reason(), "");
  speaks_ = false;
  fly(4);
  EXPECT_EQ(own_reason(), "silent");
  EXPECT_TRUE(pose_at(now_s()).value().stale);
}

TEST_F(AutopilotTest, a_refused_rate_is_lowered_and_not_repeated) {
  rates_hz_ = {{Kind::heartbeat, 1}};
  most_rate_hz_ = 40;
  fly(4);
  EXPECT_GT(fresh_share_of_next(30), 0.99);
  EXPECT_EQ(refusals_[Kind::attitude], 1);
  EXPECT_EQ(rates_hz_[Kind::attitude], 25);
  EXPECT_EQ(rates_hz_[Kind::global_position_int], 20);
  EXPECT_EQ(faults_, Faults{});
}

TEST_F(AutopilotTest, a_rate_that_is_refused_without_a_word_is_lowered_too) {
  rates_hz_ = {{Kind::heartbeat, 1}};
  most_rate_hz_ = 40;
  acknowledges_ = false;
  fly(6);
  EXPECT_GT(fresh_share_of_next(5), 0.99);
}

TEST_F(AutopilotTest, streams_that_cannot_be_had_are_named) {
  rates_hz_ = {{Kind::heartbeat, 1}};
  fly(40);
  EXPECT_EQ(faults_, (Faults{"no_attitude", "unreported"}));
  EXPECT_EQ(refusals_[Kind::attitude], 6);
  rates_hz_[Kind::attitude] = 5;
  fly(4);
  EXPECT_EQ(own_reason(), "no_position");
  rates_hz_[Kind::global_position_int] = 5;
  fly(4);
  EXPECT_EQ(own_reason(), "low_rate");
}

TEST_F(AutopilotTest, a_frozen_position_without_a_fix_is_stale) {
  fly(5.1);
  fix_type_ = 1;
  EXPECT_LT(fresh_share_of_next(5), 0.11);
  EXPECT_EQ(fix_reason(), "no_fix");
  fix_type_ = 3;
  fly(1);
  EXPECT_GT(fresh_share_of_next(5), 0.99);
  EXPECT_TRUE(pose_at(7).value().stale);
  EXPECT_FALSE(pose_at(4).value().stale);
  EXPECT_EQ(fix_reason(), "");
  EXPECT_LT(worst_s_, 0.002);
  fix_type_ = 2;
  fly(1);
  EXPECT_EQ(fix_reason(), "poor_fix");
  EXPECT_TRUE(pose_at(now_s()).value().stale);
}

TEST_F(AutopilotTest, a_second_receiver_or_the_mission_can_stand_in_for_the_fix) {
  fix_type_ = 0;
  rates_hz_[Kind::gps2_raw] = 5;
  fly(1);
  EXPECT_GT(fresh_share_of_next(2), 0.99);
  rates_hz_.erase(Kind::gps2_raw);
  fly(3);
  EXPECT_EQ(fresh_share_of_next(1), 0);
  autopilot_ = Autopilot({.require_fix = false});
  fly(1);
  EXPECT_GT(fresh_share_of_next(2), 0.99);
  EXPECT_EQ(fix_reason(), "");
}

TEST_F(AutopilotTest, systems_on_the_ground_are_not_taken_for_it_and_other_vehicles_are_named) {
  send(heartbeat_of(255, 6, 8));
  send(heartbeat_of(3, 18, 8));
  Message tracker = stamped(Kind::attitude);
  tracker.system = 2;
  send(tracker);
  send(heartbeat_of(2, 5, 3));
  fly(1);
  EXPECT_GT(fresh_share_of_next(5), 0.99);
  EXPECT_EQ(faults_, Faults{});
  send(heartbeat_of(9, 2, 12));
  EXPECT_GT(fresh_share_of_next(1), 0.99);
  EXPECT_EQ(own_reason(), "several_systems");
}

TEST_F(AutopilotTest, the_two_attitude_messages_are_never_mixed) {
  const auto expect_pitch = [&](double pitch_rad) {
    fly(3);
    for (int i = 0; i < 200; ++i) {
      ASSERT_NEAR(pose_at(now_s() - 0.01 * i).value().pitch_rad, pitch_rad, 1e-6);
    }
  };
  rates_hz_[Kind::attitude_quaternion] = 50;
  rates_hz_.erase(Kind::attitude);
  fly(0.5);
  rates_hz_[Kind::attitude] = 10;
  expect_pitch(0);

  autopilot_ = Autopilot({});
  rates_hz_.erase(Kind::attitude);
  expect_pitch(0.1);
  rates_hz_[Kind::attitude] = 10;
  expect_pitch(0.1);
}

TEST_F(AutopilotTest, attitudes_that_are_no_numbers_are_missing) {
  fly(7);
  rates_hz_.erase(Kind::attitude);
  for (int i = 0; i < 40; ++i) {
    Message attitude = stamped(Kind::attitude);
    attitude.set(8, NAN);
    send(attitude);
    fly(0.1);
  }
  EXPECT_EQ(own_reason(), "no_attitude");
  EXPECT_TRUE(pose_at(now_s()).value().stale);
  EXPECT_EQ(pose_at(now_s()).value().pitch_rad, 0);
}

TEST_F(AutopilotTest, a_clock_that_runs_slow_or_fast_is_followed) {
  for (const double rate : {0.95, 0.5, 0.998, 1.05, 5.0, 1.0}) {
    autopilot_ = Autopilot({});
    clock_rate_ = rate;
    fly(0.6);
    worst_s_ = 0;
    fly(3);
    EXPECT_LT(worst_s_, 0.06) << rate;
    worst_s_ = 0;
    EXPECT_GT(fresh_share_of_next(15), 0.99) << rate;
    EXPECT_LT(worst_s_, 0.015) << rate;
    EXPECT_EQ(own_reason(), std::abs(rate - 1) > 0.01 ? "clock_rate" : "") << rate;
  }
}

TEST_F(AutopilotTest, a_clock_that_pauses_or_changes_speed_is_doubted_and_found_again) {
  fly(12);
  for (const auto& [rate, seconds] : {std::pair(0.0, 0.3), {0.0, 20.0}, {0.8, 12.0}, {2.0, 12.0}}) {
    clock_rate_ = rate;
    speaks_ = rate > 0;
    fly(seconds);
    clock_rate_ = 1;
    speaks_ = true;
    worst_s_ = 0;
    fly(11);
    EXPECT_GT(fresh_share_of_next(3), 0.99) << rate;
    EXPECT_NEAR(pose_at(now_s() - 0.1).value().altitude_m, now_s() - 0.1, 0.005) << rate;
    EXPECT_LT(worst_s_, 0.1) << rate;
  }
}

TEST_F(AutopilotTest, jitter_does_not_move_the_clock) {
  std::mt19937 random(1);
  delay_s_ = [&] { return random() % 40 == 0 ? 1e-3 * static_cast<double>(random() % 300) : 0; };
  fly(3);
  worst_s_ = 0;
  EXPECT_GT(fresh_share_of_next(30), 0.95);
  EXPECT_LT(worst_s_, 0.05);
}

TEST_F(AutopilotTest, a_lasting_queue_on_the_link_is_not_taken_for_a_jump_of_the_clock) {
  echoes_ = true;
  fly(5);
  delay_s_ = [] { return 0.3; };
  fly(3);
  EXPECT_GT(fresh_share_of_next(20), 0.99);
  EXPECT_LT(worst_s_, 0.002);
}

TEST_F(AutopilotTest, a_reboot_is_reported_and_its_streams_are_asked_for_again) {
  most_rate_hz_ = 50;
  fly(5);
  boot_s_ = 0;
  rates_hz_ = {{Kind::heartbeat, 1}};
  fly(3);
  EXPECT_GT(fresh_share_of_next(3), 0.99);
  EXPECT_EQ(own_reason(), "rebooted");
  EXPECT_TRUE(pose_at(4.8).value().stale);
  fly(12);
  EXPECT_EQ(own_reason(), "");
}

TEST_F(AutopilotTest, a_lasting_fault_does_not_delay_the_news_of_another) {
  clock_rate_ = 0.9;
  fly(8);
  EXPECT_EQ(own_reason(), "clock_rate");
  boot_s_ = 0;
  fly(0.1);
  EXPECT_EQ(own_reason(), "rebooted");
}

TEST_F(AutopilotTest, neither_an_old_message_nor_the_wrap_of_its_clock_is_a_reboot) {
  boot_s_ = 0x1p32 / 1000 - 4;
  fly(2);
  const Message old = stamped(Kind::global_position_int);
  EXPECT_GT(fresh_share_of_next(3), 0.99);
  send(old);
  EXPECT_GT(fresh_share_of_next(3), 0.99);
  EXPECT_FALSE(faults_.contains("rebooted"));
  EXPECT_LT(worst_s_, 0.002);
}

TEST_F(AutopilotTest, the_date_is_given_once_two_plausible_reports_agree) {
  const auto report = [&](double zero_s) {
    Message time{Kind::system_time, 7, mavlink::kAutopilot};
    time.set(0, std::llround((zero_s + 1000 + now_s()) * 1e6));
    send(time);
    fly(1);
  };
  fly(1);
  for (const double zero_s : {0.0, 0.0, 1.6e9}) report(zero_s);
  fix_type_ = 1;
  fly(1);
  for (const double zero_s : {1.7e9, 1.7e9}) report(zero_s);
  fix_type_ = 3;
  fly(1);
  report(1.75e9);
  EXPECT_FALSE(autopilot_.date_of_zero());
  for (const double delay_s : {0, 2, 2}) report(1.75e9 - delay_s);
  EXPECT_NEAR(std::chrono::duration<double>(autopilot_.date_of_zero().value()).count(), 1.75e9,
              1e-3);
}

class GimbalTest : public AutopilotTest {
 protected:
  /// The gimbal is rolled by 0.2 radians.
  void report_for(double seconds, std::initializer_list<std::uint8_t> components,
                  std::uint32_t faults = 0) {
    for (long i = std::lround(seconds * 10); i > 0; --i) {
      for (const std::uint8_t component : components) {
        Message status = stamped(Kind::gimbal_device_attitude_status);
        status.component = component;
        status.set(4, std::cos(0.1F));
        status.set(8, std::sin(0.1F));
        status.set(32, faults);
        send(status);
      }
      fly(0.1);
    }
  }
  Pose latest() const { return pose_at(now_s() - 0.2).value(); }
};

TEST_F(GimbalTest, one_that_the_mission_does_not_mention_changes_no_angle_but_is_flagged) {
  report_for(2, {154});
  EXPECT_EQ(own_reason(), "gimbal_unassigned");
  EXPECT_TRUE(latest().stale);
  EXPECT_EQ(latest().roll_rad, 0);
  autopilot_ = Autopilot({.gimbal = GimbalMount::none});
  report_for(3, {154});
  EXPECT_EQ(own_reason(), "");
  EXPECT_FALSE(latest().stale);
  EXPECT_EQ(latest().roll_rad, 0);
}

TEST_F(GimbalTest, poses_are_stale_while_it_is_silent_or_at_fault) {
  autopilot_ = Autopilot({.gimbal = GimbalMount::down});
  fly(7);
  EXPECT_EQ(own_reason(), "no_gimbal");
  EXPECT_TRUE(latest().stale);
  report_for(4, {154, 1}, 1);  // At a limit.
  EXPECT_EQ(own_reason(), "");
  EXPECT_FALSE(latest().stale);
  EXPECT_NEAR(latest().roll_rad, 0.2, 1e-6);
  report_for(4, {154}, 8);  // An encoder has failed.
  EXPECT_EQ(own_reason(), "no_gimbal");
  EXPECT_TRUE(latest().stale);
}

TEST_F(GimbalTest, of_several_the_mission_must_name_one) {
  autopilot_ = Autopilot({.gimbal = GimbalMount::down});
  report_for(2, {154, 171});
  EXPECT_EQ(own_reason(), "gimbal_unassigned");
  autopilot_ = Autopilot({.gimbal = GimbalMount::down, .gimbal_id = 171});
  report_for(2, {154});
  EXPECT_TRUE(latest().stale);
  report_for(2, {154, 171});
  EXPECT_FALSE(latest().stale);
}

}  // namespace
}  // namespace swathe::hal
