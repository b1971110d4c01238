#include "config/mission.hpp"

#include "config/yaml_file.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::config {
namespace {

namespace fs = std::filesystem;
using test::refuses;

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

class MissionTest : public testing::Test {
 protected:
  Mission load(const std::string& yaml, const std::vector<std::string>& overrides = {}) {
    return load_mission(folder_.write("m.yaml", yaml), overrides);
  }

  testing::AssertionResult refused(const std::string& yaml,
                                   std::initializer_list<std::string_view> phrases) {
    return refuses([&] { load(yaml); }, phrases);
  }

  test::TemporaryFolder folder_;
};

TEST_F(MissionTest, the_default_mission_lists_every_key_at_its_default) {
  const fs::path programs = fs::canonical("/proc/self/exe").parent_path();
  fs::copy(programs / "../share/swathe/missions/default.yaml", folder_ / "default.yaml");
  const auto defaults = describe_mission(load(""));
  EXPECT_EQ(describe_mission(load_mission(folder_ / "default.yaml")), defaults);
  const SettingMap listed = read_yaml_file(folder_ / "default.yaml");
  for (const auto& [key, value] : defaults) EXPECT_TRUE(listed.contains(key)) << key;
}

TEST_F(MissionTest, values_reach_the_option_structs) {
  const Mission mission = load(
      "vehicle: kite-2\nsensor: {line_rate_hz: 330, crop: [1, 2, 3, 4]}\nlink:\n  drain_timeout_s: "
      "0.5\n"
      "budget.memory_mib: &size 512\ncompute:\n  backend: CPU\ntile:\ntrain:\n  anchors: *size\n");
  EXPECT_EQ(mission.vehicle, "kite-2");
  EXPECT_EQ(mission.sensor, (hal::ReplayOptions{{}, 330, hal::Crop{1, 2, 3, 4}}));
  EXPECT_EQ(mission.link.drain_timeout_s, 0.5);
  EXPECT_EQ(mission.budget.memory_mib, 512U);
  EXPECT_EQ(mission.compute.backend, kernels::Backend::cpu);
  EXPECT_EQ(mission.train.anchors, 512U);
}

TEST_F(MissionTest, the_last_override_wins_and_an_empty_one_restores_the_default) {
  const Mission mission =
      load("tile: {lines: 8, slots: 9}",
           {"tile.lines=16", "tile.lines = 32", "tile.slots=", "sensor.crop=[0,0,1,2]"});
  EXPECT_EQ(mission.tile.lines, 32U);
  EXPECT_EQ(mission.tile.slots, TileOptions().slots);
  EXPECT_EQ(mission.sensor.crop, (hal::Crop{0, 0, 1, 2}));
}

TEST_F(MissionTest, paths_start_at_the_file_or_for_an_override_at_the_working_folder) {
  const Mission mission = load("model: a/b.model", {"sensor.replay=c: #1=[x].hdr"});
  EXPECT_EQ(mission.model, folder_ / "a/b.model");
  EXPECT_EQ(mission.storage.dir, folder_ / "swathe-storage");
  EXPECT_EQ(mission.sensor.cube, fs::current_path() / "c: #1=[x].hdr");
}

TEST_F(MissionTest, a_description_loads_as_the_same_mission) {
  const auto described =
      describe_mission(load("model: m\nsensor.crop: 1,2,3,4\nbudget.power_w: 7.1"));
  std::vector<std::string> overrides;
  for (const auto& [key, value] : described) overrides.push_back(key + "=" + value);
  EXPECT_EQ(describe_mission(load_mission({}, overrides)), described);
}

TEST_F(MissionTest, files_read_alike_however_they_were_saved) {
  const std::string windows = "# Ma\xEFs\r\ntile:\r\n  lines: 8\r\n";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char letter : windows) {
    little += {letter, '\0'};
    big += {'\0', letter};
  }
  for (const std::string& yaml : std::vector<std::string>{
           windows, little, big, "tile:\n  lines:\n    8", "\xEF\xBB\xBFtile:\r  lines: '8'",
           "---\ntile:\n  lines: 8.0\t\n...\n", "tile:\n\t\n  lines: 8\n\t# note\n---\n",
           R"({"tile": {"lines": 8}})"}) {
    EXPECT_EQ(load(yaml).tile.lines, 8U) << yaml;
  }
}

TEST_F(MissionTest, a_bad_value_is_refused_with_its_place_and_limit) {
  EXPECT_TRUE(refused("\ntile:\n  lines: 0", {"m.yaml:3", "tile.lines", "\"0\"", "1 to 4096"}));
  EXPECT_TRUE(refuses([&] { load("", {"tile.lines=-1"}); }, {"--set", "tile.lines", "\"-1\""}));
  EXPECT_TRUE(refuses([&] { load("", {"tile.lines"}); }, {"KEY=VALUE"}));
  for (const std::string line :
       {"tile.lines: 1.5", "tile.lines: 1.000", "train.seed: 99999999999999999999",
        "budget.power_w: 7,5", "budget.power_w: nan", "sensor.line_rate_hz: 1e-30",
        "sensor.crop: [1, 2, 3]", "vehicle: ../a", "model: [a, b]", "model: \"a\\new\"",
        "compute.backend: gpu", "sensor: cube.hdr"}) {
    EXPECT_TRUE(refused(line, {"m.yaml:1", line.substr(0, line.find(':'))}));
  }
}

TEST_F(MissionTest, an_unknown_key_suggests_the_nearest) {
  EXPECT_TRUE(
      refused("budget:\n  memroy_mib: 1", {"m.yaml:2", "memroy_mib", "budget.memory_mib?"}));
  EXPECT_TRUE(refused("budget:\n  latency: 1", {"budget.latency_ms?"}));
  EXPECT_TRUE(refused("anchors: 1", {"train.anchors?"}));
  EXPECT_TRUE(refused("Model: a", {"model?"}));
  EXPECT_TRUE(refused("modle:", {"model?"}));
}

TEST_F(MissionTest, a_damaged_file_is_refused_with_the_cause) {
  EXPECT_TRUE(refuses([&] { load_mission(folder_ / "none.yaml"); }, {"none.yaml", "No such file"}));
  EXPECT_TRUE(refused("tile:\n  lines: 1\ntile.lines: 2", {"m.yaml:3", "twice", "line 2"}));
  EXPECT_TRUE(refused("tile: {lines: 1}\ntile: {slots: 2}", {"twice"}));
  EXPECT_TRUE(refused("tile:\n\tlines: 1", {"m.yaml:2", "tab"}));
  EXPECT_TRUE(refused("model: a\n---\nvehicle: b", {"second"}));
  EXPECT_TRUE(refused("model: \"a\n", {"not valid YAML"}));
  EXPECT_TRUE(refused("model: \"C:\\data\"", {"single quotes"}));
  EXPECT_TRUE(refused("tile: {lines: 1", {"not valid YAML"}));
  EXPECT_TRUE(refused("just words", {"key: value"}));
  EXPECT_TRUE(refused(",", {"stray"}));
  EXPECT_TRUE(refused("model:\nvehicle:kite", {"m.yaml:2", "key: value"}));
  EXPECT_TRUE(refused("vehicle:\xC2\xA0kite", {"no-break space"}));
  EXPECT_TRUE(refused("```yaml\nvehicle: kite\n```", {"Markdown"}));
  EXPECT_TRUE(refused(std::string("model: a\0b", 10), {"not a text file"}));
}

TEST_F(MissionTest, size_nesting_and_aliases_are_bounded) {
  EXPECT_TRUE(refused(std::string(kMostFileBytes + 1, '#'), {"limit", "262144"}));
  EXPECT_TRUE(refused(repeated("{a: ", 50'000) + repeated("}", 50'000), {"limit of 8"}));
  EXPECT_TRUE(
      refused("a: " + repeated("[", 50'000) + repeated("]", 50'000), {"list within a list"}));
  EXPECT_TRUE(refused("a: &a {b: *a}", {"alias"}));
  EXPECT_TRUE(refused("a: &a [" + repeated("x,", 99) + "]\nb: [" + repeated("*a,", 99) + "]",
                      {"limit of 4096"}));
}

TEST_F(MissionTest, random_damage_gives_a_mission_or_one_line_that_names_the_file) {
  constexpr std::string_view kLetters = "{}[]:,-?&*!|>'\"%#\n\t \\";
  kernels::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::string yaml = "tile:\n  lines: &a 8\nsensor: {crop: [1, 2, *a, 4]}\n";
    for (int hit = 0; hit < 2; ++hit)
      yaml[random.below(yaml.size())] = kLetters[random.below(kLetters.size())];
    try {
      EXPECT_GE(load(yaml).tile.lines, 1U);
    } catch (const std::invalid_argument& error) {
      const std::string_view message = error.what();
      EXPECT_TRUE(message.starts_with(folder_.path().string()) &&
                  message.find('\n') == message.npos)
          << message;
    }
  }
}

}  // namespace
}  // namespace swathe::config
