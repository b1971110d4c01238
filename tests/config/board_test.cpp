#include "config/board.hpp"

#include <algorithm>

#include "config/mission.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::config {
namespace {

namespace fs = std::filesystem;
using std::to_string;

struct Channel {
  std::string label;
  int watts;
};

/// The files that a Jetson's kernel shows, in a temporary folder.
class Boards : public testing::Test {
 protected:
  void put(const fs::path& file, const std::string& text) {
    create_directories((root_ / file).parent_path());
    root_.write(file, text + "\n");
  }

  /// Names are parted by spaces here, and by NULs in the device tree.
  void name_board(std::string names) {
    std::ranges::replace(names, ' ', '\0');
    put("sys/firmware/devicetree/base/compatible", names);
  }

  /// Devices hang under their drivers, and the class folder links to them.
  fs::path add_chip(const std::string& driver, const std::string& address) {
    const std::string hwmon = "hwmon" + to_string(9 - chips_++);
    fs::path chip = fs::path("sys/bus/i2c/drivers") / driver / address / "hwmon" / hwmon;
    put(chip / "name", driver);
    create_directories(root_ / "sys/class/hwmon");
    create_directory_symlink(root_ / chip, root_ / "sys/class/hwmon" / hwmon);
    return chip;
  }

  fs::path add_ina3221(const std::string& address, const std::vector<Channel>& channels) {
    fs::path chip = add_chip("ina3221", address);
    for (std::size_t i = 1; i <= channels.size(); ++i) {
      put(chip / ("in" + to_string(i) + "_label"), channels[i - 1].label);
      if (channels[i - 1].label == "NC") continue;
      put(chip / ("in" + to_string(i) + "_input"), "5000");
      put(chip / ("curr" + to_string(i) + "_input"), to_string(200 * channels[i - 1].watts));
    }
    put(chip / "in7_label", "sum of shunt voltages");
    put(chip / "in7_input", "9000");
    put(chip / "curr4_input", "9000");
    put(chip / "samples", "512");
    put(chip / "update_interval", "1");
    return chip;
  }

  void add_zone(const std::string& type, const std::string& millidegrees) {
    const fs::path zone = "sys/class/thermal/thermal_zone" + to_string(zones_++);
    put(zone / "type", type);
    if (!millidegrees.empty()) put(zone / "temp", millidegrees);
  }

  hal::Meters open(const std::string& meter = "auto", const std::string& board = "auto") {
    return {meter_options({board, meter, root_.path()}), false, 2};
  }

  void expect_board(const std::string& name, double watts, double celsius) {
    const hal::Meters meters = open();
    EXPECT_EQ(meters.info().board, name);
    EXPECT_EQ(meters.info().prior.source, hal::EnergySource::measured);
    EXPECT_NEAR(meters.read().power_w.value.value_or(0), watts, 1e-9);
    EXPECT_EQ(meters.read().temperature_c, celsius);
  }

  test::TemporaryFolder root_;
  int chips_ = 0;
  int zones_ = 0;
};

TEST_F(Boards, orin_nano_counts_its_input_alone_and_skips_gated_zones) {
  name_board("nvidia,p3768-0000+p3767-0005-super nvidia,p3767-0005 nvidia,tegra234");
  add_ina3221("1-0040", {{"VDD_IN", 7}, {"VDD_CPU_GPU_CV", 3}, {"VDD_SOC", 2}});
  put(add_chip("ucsi_source_psy_1_00081", "1-0008") / "in1_label", "VDD_IN");
  add_zone("cpu-thermal", "");
  add_zone("gpu-thermal", "-256000");
  add_zone("cv0-thermal", "99000");
  add_zone("tj-thermal", "51500");
  put("var/lib/nvpmodel/status", "pmode:0002 fmode:quiet");
  put("etc/nvpmodel.conf",
      "# < POWER_MODEL ID=2 NAME=example >\n< POWER_MODEL ID=0 NAME=15W >\n"
      "< POWER_MODEL ID=2 NAME=MAXN_SUPER >");
  expect_board("orin-nano-nx", 7, 51.5);
  const hal::MeterInfo info = open().info();
  EXPECT_EQ(info.power_mode, "MAXN_SUPER");
  EXPECT_DOUBLE_EQ(info.prior.lag_s, 0.512);
}

TEST_F(Boards, agx_orin_leaves_out_the_memory_rail) {
  name_board("nvidia,p3737-0000+p3701-0005 nvidia,p3701-0005 nvidia,tegra234");
  add_ina3221("1-0040", {{"VDD_GPU_SOC", 16}, {"VDD_CPU_CV", 4}, {"VIN_SYS_5V0", 8}});
  add_ina3221("1-0041", {{"NC", 0}, {"VDDQ_VDD2_1V8AO", 2}, {"NC", 0}});
  add_zone("CPU-therm", "48000");
  add_zone("GPU-therm", "62000");
  expect_board("agx-orin", 28, 62);
}

TEST_F(Boards, thor_reads_the_carriers_microwatts_alone) {
  name_board("nvidia,p4071-0000+p3834-0008 nvidia,p3834-0008 nvidia,tegra264");
  add_ina3221("2-0040", {{"VDD_GPU", 30}, {"VDD_CPU_SOC_MSS", 12}, {"VIN_SYS_5V0", 6}});
  put(add_chip("ina238", "2-0044") / "power1_input", "61500000");
  add_zone("tj-thermal", "70000");
  expect_board("thor", 61.5, 70);
}

TEST_F(Boards, xavier_nx_counts_its_input_and_ignores_the_pmic_zone) {
  name_board("nvidia,p3509-0000+p3668-0000 nvidia,tegra194");
  add_ina3221("7-0040", {{"VDD_IN", 9}, {"VDD_CPU_GPU_CV", 4}, {"VDD_SOC", 2}});
  add_zone("PMIC-Die", "100000");
  add_zone("CPU-therm", "44000");
  expect_board("xavier-nx", 9, 44);
}

TEST_F(Boards, agx_xavier_adds_six_rails) {
  name_board("nvidia,p2822-0000+p2888-0001 nvidia,tegra194");
  add_ina3221("1-0040", {{"GPU", 1}, {"CPU", 2}, {"SOC", 4}});
  add_ina3221("1-0041", {{"CV", 8}, {"VDDRQ", 16}, {"SYS5V", 32}});
  add_zone("GPU-therm", "39000");
  expect_board("agx-xavier", 63, 39);
}

TEST_F(Boards, a_rail_that_cannot_be_read_leaves_the_model_and_never_a_partial_sum) {
  name_board("nvidia,p3701-0000");
  const fs::path chip =
      add_ina3221("1-0040", {{"VDD_GPU_SOC", 16}, {"VDD_CPU_CV", 4}, {"VIN_SYS_5V0", 8}});
  remove(root_ / chip / "curr2_input");
  EXPECT_EQ(open().info().prior.source, hal::EnergySource::modelled);
  EXPECT_EQ(open("none").info().prior.source, hal::EnergySource::absent);
  EXPECT_TRUE(test::refuses([&] { open("rails"); }, {"power.meter is rails", "agx-orin"}));
}

TEST_F(Boards, an_unknown_computer_is_generic_until_a_file_describes_it) {
  add_ina3221("1-0040", {{"PAYLOAD", 3}});
  EXPECT_EQ(open().info().board, "generic");
  EXPECT_EQ(open().info().meter, "model");

  root_.write("mine.yaml", "rails: [PAYLOAD]\n");
  const Mission mission = load_mission(root_.write("mission.yaml", "power.board: mine.yaml\n"));
  EXPECT_EQ(open("auto", mission.power.board).info().meter, "PAYLOAD");
  root_.write("mine.yaml", "rail: [PAYLOAD]\n");
  EXPECT_TRUE(test::refuses([&] { open("auto", mission.power.board); }, {"mine.yaml", "rails"}));
  EXPECT_TRUE(test::refuses([&] { load_mission(root_.write("mission.yaml", "power.board: orin")); },
                            {"power.board", "agx-orin"}));
}

}  // namespace
}  // namespace swathe::config
