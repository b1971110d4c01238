#include <thread>

#include "hal/power/meters.hpp"
#include "tests/support/data.hpp"

namespace swathe::hal {
namespace {

TEST(Meters, rails_and_zones_that_appear_after_the_start_are_read) {
  const test::TemporaryFolder root;
  const auto put = [&root](const std::filesystem::path& file, const std::string& text) {
    create_directories((root / file).parent_path());
    root.write(file, text);
  };
  const Board board{.name = "orin", .rails = {"VDD_IN"}, .zones = {"tj-thermal"}};
  const Meters meters({board, Meter::automatic, root.path()}, false, 1);
  const Meters modelled({board, Meter::model, root.path()}, false, 1);
  EXPECT_EQ(meters.info().prior.source, EnergySource::modelled);
  EXPECT_FALSE(meters.read().power_w.value || meters.read().temperature_c);

  put("sys/class/hwmon/hwmon3/in1_input", "5000");
  put("sys/class/hwmon/hwmon3/curr1_input", "1400");
  put("sys/class/hwmon/hwmon3/in1_label", "VDD_IN");
  put("sys/class/hwmon/hwmon3/name", "ina3221");
  put("sys/class/thermal/thermal_zone0/temp", "51500");
  put("sys/class/thermal/thermal_zone0/type", "tj-thermal");
  while (!meters.read().power_w.value || !meters.read().temperature_c ||
         !modelled.read().temperature_c) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_NEAR(meters.read().power_w.value.value_or(0), 7, 1e-9);
  EXPECT_EQ(meters.read().temperature_c, 51.5);
  EXPECT_FALSE(modelled.read().power_w.value);
}

}  // namespace
}  // namespace swathe::hal
