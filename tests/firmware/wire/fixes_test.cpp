#include "firmware/wire/fixes.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "hal/pose/pose_history.hpp"

namespace swathe::firmware {
namespace {

TEST(Fixes, a_tiles_poses_cost_a_few_bytes_a_line_and_come_back_closely) {
  // The drone camera, with an autopilot that reports 50 times a second.
  hal::PoseHistory history(100);
  for (double time = 0; time < 0.3; time += 0.02) {
    history.add_position(time, {47 + 1e-4 * time, 8 - 1e-4 * time * time, 100 + time});
    history.add_attitude(time, {0.2 * std::sin(9 * time), 0.05 * std::cos(7 * time), 3.1 + time});
  }
  ClassTile tile{.lines = 64, .samples = 1, .lost_lines = {9}};
  std::vector<ClassTile::Fix> fixes;
  for (std::uint32_t line = 0; line < tile.lines; ++line) {
    if (line == 9) continue;
    fixes.push_back(
        {line, UnixTime(std::chrono::microseconds(3030 * line)), history.at(line / 330.0, 1)});
    fixes.back().pose->stale = line >= 60;
  }
  tile.fixes = thin_fixes(fixes);
  const std::string message = encode_message(tile);
  RecordProperty("bytes", int(message.size()));
  EXPECT_LT(message.size(), 8 * tile.lines);

  const std::vector<ClassTile::Fix> back =
      fix_each_line(std::get<ClassTile>(decode_message(message)));
  ASSERT_EQ(back.size(), fixes.size());
  for (std::size_t i = 0; i < fixes.size(); ++i) {
    const hal::Pose got = back[i].pose.value();
    const hal::Pose sent = fixes[i].pose.value();
    EXPECT_EQ(back[i].time, fixes[i].time);
    EXPECT_EQ(got.stale, sent.stale);
    EXPECT_NEAR(got.longitude_deg, sent.longitude_deg, 4e-8);
    EXPECT_NEAR(got.altitude_m, sent.altitude_m, 5e-3);
    EXPECT_NEAR(got.roll_rad, sent.roll_rad, 5e-5);
    EXPECT_NEAR(std::sin(got.yaw_rad - sent.yaw_rad), 0, 5e-5);
  }
}

}  // namespace
}  // namespace swathe::firmware
