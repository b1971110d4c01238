#include <csignal>
#include <optional>

#include "pipeline/model/model.hpp"
#include "tests/programs/rig.hpp"

namespace swathe::test {
namespace {

const Words kPinnedTiles{"--set", "tile.lines=8", "--set", "budget.tier=0"};

class Commands : public testing::Test {
 protected:
  Commands() {
    rig.prepare(200);
    station.emplace(rig.station("ground"));
    station->wait_for_log("listening");
  }

  Words command(const Words& words, const char* wait_s = "100") const {
    return Words{"swathe", "command", rig.path("ground"), "vehicle", "--json", "--wait-s", wait_s} +
           words;
  }

  /// Leaves an unpaced vehicle that is stopped before its first tile.
  void take_off_and_stop() {
    const std::string id = Program(command({"stop"}, "0")).text("/id");
    Program first(rig.vehicle() + kPinnedTiles + Words{"--set", "sensor.line_rate_hz=0.1"});
    EXPECT_EQ(Program(command({"result", id})).text("/state"), "done");
    first.signal(SIGTERM);
    first.status();
    vehicle.emplace(rig.vehicle() + kPinnedTiles);
  }

  void expect_refusal(const Words& words, const std::string& phrase) const {
    Program program(command(words));
    EXPECT_EQ(program.status(), 1);
    EXPECT_NE(program.errors().find(phrase), std::string::npos) << program.errors();
  }

  /// Lets the flight finish, and gives its map.
  std::vector<kernels::Label> finish() {
    run(command({"start"}));
    EXPECT_EQ(vehicle->number("/lines_lost"), 0);
    station->wait_for_log("200 lines complete");
    return rig.map("ground");
  }

  std::vector<kernels::Label> map_of_model() const {
    run(rig.sim() + kPinnedTiles);
    return rig.map();
  }

  Rig rig;
  std::optional<Program> station;
  std::optional<Program> vehicle;
};

TEST_F(Commands, they_wait_for_the_vehicle_and_their_settings_outlast_a_restart) {
  Program queued(command({"budget", "latency_ms=100000"}, "0"));
  EXPECT_EQ(queued.text("/state"), "queued");
  take_off_and_stop();
  Program status(command({"status"}));
  EXPECT_EQ(status.text("/capturing"), "false");
  EXPECT_EQ(status.number("/lines_seen"), 0);
  EXPECT_GT(status.number("/memory_kib"), 0);
  EXPECT_EQ(Program(command({"result", queued.text("/id")})).text("/state"), "done");
  EXPECT_NE(vehicle->errors().find("the budget has latency_ms=100000"), std::string::npos);
  expect_refusal({"tier", "fastest"}, "\"fastest\"");
  EXPECT_EQ(finish(), map_of_model());
}

TEST_F(Commands, a_pinned_tier_makes_the_tiles) {
  take_off_and_stop();
  run(command({"tier", "1"}));
  finish();
  EXPECT_EQ(vehicle->number("/tiers/1/tiles"), 25);
}

TEST_F(Commands, an_uploaded_model_is_flown_with_or_without_a_restart) {
  const std::vector<kernels::Label> old_map = map_of_model();
  std::filesystem::rename(rig.path("model"), rig.path("old"));
  rig.train("cube.hdr", "truth.hdr",
            {"--set", "train.embedding=none", "--set", "train.components=1", "--set",
             "train.region_pixels=0"});
  const std::vector<kernels::Label> new_map = map_of_model();
  ASSERT_NE(new_map, old_map);
  std::filesystem::rename(rig.path("model"), rig.path("new"));
  std::filesystem::rename(rig.path("old"), rig.path("model"));

  take_off_and_stop();
  run(command({"model", rig.path("new")}));
  EXPECT_EQ(finish(), new_map);

  const std::string flight = Program(rig.vehicle() + kPinnedTiles).text("/flight");
  station->wait_for_log(flight + " of \"vehicle\": 200 lines complete");
  EXPECT_EQ(rig.map("ground/flights/" + flight), new_map);
}

TEST_F(Commands, a_model_that_does_not_suit_is_refused_and_the_old_one_flies_on) {
  pipeline::Model renamed = pipeline::load_model(rig.path("model"));
  renamed.legend[1].name = "Marsh";
  pipeline::save_model(renamed, rig.path("renamed"));
  const Rig other;
  other.prepare(64, 40, 20);

  take_off_and_stop();
  expect_refusal({"model", rig.path("renamed")}, "label 2");
  expect_refusal({"model", other.path("model")}, "bands");
  EXPECT_EQ(finish(), map_of_model());
}

TEST_F(Commands, what_could_never_work_is_refused_on_the_ground) {
  EXPECT_TRUE(exits_refusing(command({"budget", "power=5"}), {"did you mean budget.power_w"}));
  EXPECT_TRUE(exits_refusing(command({"budget", "memory_mib=5"}), {"in flight"}));
  EXPECT_TRUE(exits_refusing(command({"model", rig.path("cube.hdr")}), {"cube.hdr"}));
  EXPECT_TRUE(exits_refusing(command({"stop", "now"}), {"takes no argument"}));
  EXPECT_TRUE(exits_refusing(command({"result", "12"}), {"no command \"12\""}));
}

}  // namespace
}  // namespace swathe::test
