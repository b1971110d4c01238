#include "firmware/swathed/sensors.hpp"

#include <fstream>

#include <gtest/gtest.h>

#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

class EndlessSensor final : public hal::LineSensor {
 public:
  const hal::SensorInfo& info() const override { return info_; }
  hal::ReadStatus read(std::span<std::byte> /*bytes*/, hal::LineInfo& line,
                       std::chrono::nanoseconds /*timeout*/) override {
    line = {.sequence = next_++, .valid = true};
    return hal::ReadStatus::line;
  }

 private:
  hal::SensorInfo info_{.format = {.samples = 2, .bands = 3}};
  std::uint64_t next_ = 0;
};

Sensors open_endless(const config::Mission& /*mission*/) {
  Sensors sensors;
  sensors.lines = std::make_unique<EndlessSensor>();
  sensors.line_rate_hz = 100;
  return sensors;
}

TEST(OwnDriver, is_given_the_missions_mounting_line_limit_and_pose) {
  const test::TemporaryFolder folder;
  config::Mission mission;
  mission.geometry.field_of_view_deg = 38;
  mission.live.lines = 2;
  mission.pose.log = folder / "pose.csv";
  std::ofstream(mission.pose.log) << "time,latitude,longitude,altitude,roll,pitch,yaw\n"
                                     "0,47,11,100,0,0,0\n1,47.1,11,100,0,0,0\n";

  const Sensors sensors = open_sensors(mission, open_endless);
  EXPECT_EQ(sensors.lines->info().geometry.field_of_view_deg, 38);
  EXPECT_NE(sensors.pose, nullptr);
  hal::LineInfo line;
  for (const auto status : {hal::ReadStatus::line, hal::ReadStatus::line, hal::ReadStatus::end})
    EXPECT_EQ(sensors.lines->read({}, line, {}), status);
}

TEST(OwnDriver, refuses_a_mission_that_names_another_sensor) {
  config::Mission mission;
  mission.sensor.cube = "cube.hdr";
  EXPECT_TRUE(test::refuses([&] { open_sensors(mission, open_endless); }, {"its own sensor"}));
}

}  // namespace
}  // namespace swathe::firmware
