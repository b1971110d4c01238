#include <cmath>
#include <numbers>

#include "hal/pose/autopilot.hpp"
#include "hal/pose/pose_log.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::hal {
namespace {

using namespace std::chrono_literals;
using test::refuses;

constexpr double kRadians = std::numbers::pi / 180;

class PoseLogTest : public testing::Test {
 protected:
  Pose pose_at(std::uint64_t line, std::string_view text, double rate_hz = 10) const {
    return PoseLog({.log = folder_.write("log.csv", text)}, rate_hz).pose_of({line}).value();
  }

  test::TemporaryFolder folder_;
};

TEST_F(PoseLogTest, every_spelling_of_one_log_gives_the_same_pose) {
  for (const char* text :
       {"time,lat,lon,alt,roll,pitch,yaw\n5,47.5,-8,1000,0,0,0\n6,47.5,-8,1001,10,0,0\n",
        "\xEF\xBB\xBF"
        "Flight 7;;\r\n\r\nTime [ms];Latitude (°);Longitude;Alt_m;Roll;Pitch;Heading;Note\r\n"
        "5.000;47,5;−8;1.000,0;0;0;0;\"a;\r\nb\"\r\n;;;;;;\r\n6.000;47,5;-8;1 001;10;0;0\r\n",
        "yaw\tpitch\troll_rad\talt\tlon\tlat\tline\r0\t0\t0\t1000\t-8\t47.5\t0\r# turn\r"
        "0\t0\t0.17453293\t1001\t-8\t47.5\t10",
        "time,lat,lon,alt,roll,pitch,yaw\n2025-06-30T23:59:59.5Z,47.5,-8,\"1,000\",0,0,0\n"
        "2025-07-01 02:00:00.5+02:00,47.5,-8,1001,,,\n2025-07-01 00:00:01.5,NaN,NaN,NaN,20,0,0\n",
        "time,lat,lon,alt,roll,pitch,yaw\n23:59:59.5,47.5,-8,1000,0,0,0\n"
        "00:00:00.5,47.5,-8,1001,10,0,0\n"}) {
    const Pose pose = pose_at(4, text);
    EXPECT_NEAR(pose.altitude_m, 1000.4, 1e-3) << text;
    EXPECT_NEAR(pose.roll_rad, 4 * kRadians, 1e-6) << text;
    EXPECT_EQ(pose.latitude_deg, 47.5) << text;
    EXPECT_EQ(pose.longitude_deg, -8) << text;
  }
}

TEST_F(PoseLogTest, angles_go_the_short_way_and_poses_far_from_any_row_are_stale) {
  const std::string text =
      "time,lat,lon,alt,roll,pitch,yaw\n0,0,179.9,9,0,0,350\n1,0,-179.7,9,0,0,20\n9,0,0,9,0,0,0\n";
  EXPECT_NEAR(pose_at(5, text).yaw_rad, 5 * kRadians, 1e-6);
  EXPECT_NEAR(pose_at(5, text).longitude_deg, -179.9, 1e-9);
  for (const int line : {5, 14, 86, 94}) EXPECT_FALSE(pose_at(line, text).stale) << line;
  for (const int line : {16, 84, 96}) EXPECT_TRUE(pose_at(line, text).stale) << line;
}

TEST_F(PoseLogTest, what_is_wrong_or_ambiguous_is_refused_with_its_row) {
  const auto with = [&](const std::string& rows, double rate_hz = 10) {
    return [=, this] { pose_at(0, "time;lat;lon;alt;roll;pitch;yaw\n" + rows, rate_hz); };
  };
  EXPECT_TRUE(refuses(with("0;475000000;8;1;0;0;0"), {"log.csv:2", "latitude", "90"}));
  EXPECT_TRUE(refuses(with("0;47;8;1,250;0;0;0"), {"altitude", "decimals or thousands"}));
  EXPECT_TRUE(refuses(with("2;47;8;1;0;0;0\n1;47;8;1;0;0;0"), {"log.csv:3", "earlier"}));
  EXPECT_TRUE(refuses(with("01/02/2024 10:00:00;47;8;1;0;0;0"), {"time", "2025-06-30"}));
  EXPECT_TRUE(refuses(with("0;47;8;1;0;0;\"0"), {"never closed"}));
  EXPECT_TRUE(refuses(with("#VALUE!;47;8;1;0;0;0"), {"log.csv:2", "#VALUE!"}));
  EXPECT_TRUE(refuses(with("0;####;8;1;0;0;0"), {"latitude", "a number"}));
  EXPECT_TRUE(refuses(with("0;47;8;1;0;0;0", 0), {"camera.line_rate_hz"}));
  EXPECT_TRUE(refuses(with(""), {"a position and an attitude"}));
  EXPECT_TRUE(refuses([&] { pose_at(0, "time,x,y\n1,2,3"); }, {"latitude, longitude"}));
}

/// A position whose altitude in metres is its time in seconds, and a roll of a quarter turn.
std::string report(std::uint32_t boot_ms, std::uint8_t system = 1) {
  mavlink::Message position{mavlink::Kind::global_position_int, system, mavlink::kAutopilot};
  mavlink::Message attitude{mavlink::Kind::attitude_quaternion, system, mavlink::kAutopilot};
  position.set(0, boot_ms);
  position.set<std::int32_t>(4, 1);
  position.set(16, boot_ms);
  attitude.set(0, boot_ms);
  attitude.set(4, std::sqrt(0.5F));
  attitude.set(8, std::sqrt(0.5F));
  return encode(position, 0) + encode(attitude, 1);
}

TEST(Autopilot, late_damaged_and_foreign_messages_do_not_move_a_pose) {
  Autopilot autopilot({});
  EXPECT_FALSE(autopilot.pose_of({}));
  autopilot.hear(report(5000), 100300ms);
  for (const char byte : "\xFD\x09" + report(5400)) autopilot.hear({&byte, 1}, 100400ms);
  std::string damaged = report(5500);
  damaged[12] ^= 1;
  autopilot.hear(damaged + report(9000, 2) + report(5800), 101700ms);
  const Pose pose = autopilot.pose_of({.time = 100600ms}).value();
  EXPECT_NEAR(pose.altitude_m, 5.6, 1e-3);
  EXPECT_NEAR(pose.roll_rad, 90 * kRadians, 1e-6);
  EXPECT_FALSE(pose.stale);
  EXPECT_TRUE(autopilot.pose_of({.time = 101400ms}).value().stale);
}

TEST(Autopilot, poses_go_on_after_it_reboots) {
  Autopilot autopilot({});
  autopilot.hear(report(60000), 100s);
  autopilot.hear(report(2000), 110s);
  autopilot.hear(report(2200), 110200ms);
  EXPECT_NEAR(autopilot.pose_of({.time = 110100ms}).value().altitude_m, 2.1, 1e-3);
}

}  // namespace
}  // namespace swathe::hal
