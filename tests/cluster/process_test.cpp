#include <csignal>
#include <sstream>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>

#include "hal/recording/recording.hpp"
#include "hal/sensor/replay_sensor.hpp"
#include "hal/storage/descriptor.hpp"
#include "tests/cluster/mpirun.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

namespace fs = std::filesystem;
using Statuses = std::map<std::string, std::string>;

const Words kLayers =
    set({"products.confidence=true", "products.preview=true", "products.regions=true"});
const Words kAlerts =
    set({"products.alerts=true", "products.alert_threshold=1", "products.alerts_per_minute=10000"});

/// A model, and in the folder `in` two generated cubes of other sizes, with their truths.
class Survey : public Rig {
 public:
  explicit Survey(kernels::Backend backend = kernels::Backend::cpu)
      : Rig(backend), backend_(to_string(backend)) {
    prepare(96);
    add("first", 200, 40);
    add("second", 70, 33);
  }

  void add(const std::string& name, std::size_t lines, std::size_t samples,
           std::size_t bands = 16) const {
    run({"swathe", "scene", "-o", path("in/" + name), "--lines", std::to_string(lines), "--samples",
         std::to_string(samples), "--bands", std::to_string(bands), "--classes", "4"});
  }

  /// As a flight would record cube.hdr, going north, without lines 10 to 19.
  void add_recording() const {
    hal::CubeReader cube(path("cube.hdr"));
    hal::SensorInfo sensor = hal::describe_cube(cube.header());
    sensor.geometry.field_of_view_deg = 20;
    hal::RecordingWriter writer({path("in")}, "flight", sensor, 64);
    std::vector<std::byte> bytes(sensor.format.line_bytes());
    for (std::size_t line = 0; line < cube.header().lines; ++line) {
      const auto n = static_cast<double>(line);
      const hal::TrackPoint point{true, 1.7e9 + n / 100, hal::Pose{48 + n * 1e-5, 11, 100}};
      cube.read_line(line, bytes);
      if (line / 10 != 1) writer.write(line, std::span(&point, 1), bytes);
    }
    writer.write_headers();
  }

  Words process(const std::string& out = "maps") const {
    return {"swathe", "process", path("in"),  "--model", path("model"),
            "-o",     path(out), "--backend", backend_,  "--json"};
  }

 private:
  std::string backend_;
};

/// Of the files named cube.hdr, by folder.
Statuses statuses_of(const Words& command, int exit_status = 0) {
  Program program(command);
  EXPECT_EQ(program.status(), exit_status) << program.errors();
  const auto report = nlohmann::json::parse(program.output());
  Statuses statuses;
  for (const auto& cube : report.at("cubes")) {
    const fs::path name = cube.at("cube").get<std::string>();
    if (name.filename() == "cube.hdr") statuses[name.parent_path()] = cube.at("status");
  }
  return statuses;
}

/// Without what tells one delivery from another.
std::vector<nlohmann::json> alerts_in(const std::string& text) {
  std::vector<nlohmann::json> alerts;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    alerts.push_back(nlohmann::json::parse(line));
    for (const char* key : {"sequence", "unix_s"}) alerts.back().erase(key);
  }
  return alerts;
}

SWATHE_BACKEND_SUITE(Process);

TEST_P(Process, without_mpirun_it_gives_what_sim_gives_at_that_tier) {
  const Survey survey(GetParam());
  survey.add_recording();
  for (const std::string tier : {"0", "1"}) {
    const Words mission = kLayers + kAlerts + set({"budget.tier=" + tier});
    Program program(survey.process() + mission);
    EXPECT_EQ(program.number("/lines_processed"), 200 + 70 + 96);
    EXPECT_EQ(program.number("/ignored"), 3) << "two truths and a track";
    for (const std::string cube : {"first/cube", "flight/raw"}) {
      const std::string flown = "flown" + tier + "/" + cube;
      run(survey.sim("in/" + cube + ".hdr", flown) + mission);
      auto expected = files_in(survey.path(flown));
      auto found = files_in(survey.path("maps/" + cube));
      EXPECT_FALSE(expected["alerts.jsonl"].empty());
      EXPECT_TRUE(alerts_in(found["alerts.jsonl"]) == alerts_in(expected["alerts.jsonl"])) << cube;
      // A flight sends only some of its poses, and its times are those of the replay.
      for (const char* name : {"alerts.jsonl", "track.img", "classes.tif"})
        EXPECT_EQ(found.count(name), expected.erase(name)) << name;
      expected.erase("report.json");
      EXPECT_GE(expected.size(), 15U);
      for (const auto& [name, bytes] : expected) EXPECT_TRUE(found[name] == bytes) << name;
    }
  }
}

TEST_P(Process, every_file_is_the_same_for_1_2_and_4_ranks) {
  SWATHE_NEED_MPI();
  const Survey survey(GetParam());
  survey.add_recording();
  for (const Words& products : {kLayers, kAlerts}) {
    const Words mission = products + set({"tile.lines=16"});
    run(survey.process("alone") + mission);
    for (const std::size_t ranks : {1, 2, 4}) {
      EXPECT_EQ(Program(on_ranks(ranks, survey.process() + mission)).number("/ranks"), ranks);
      EXPECT_TRUE(same_files(survey.path("alone"), survey.path("maps"))) << ranks;
      fs::remove_all(survey.path("maps"));
    }
    fs::remove_all(survey.path("alone"));
  }
}

TEST(ProcessAgain, only_what_has_changed_is_mapped) {
  const Survey survey;
  const Statuses all{{"first", "mapped"}, {"second", "mapped"}};
  const Statuses second{{"first", "skipped"}, {"second", "mapped"}};
  EXPECT_EQ(statuses_of(survey.process()), all);
  const auto written = fs::last_write_time(survey.path("maps/first/cube/classes.img"));
  EXPECT_EQ(Program(survey.process()).number("/skipped"), 2);

  fs::remove(survey.path("maps/second/cube/classes.img"));
  EXPECT_EQ(statuses_of(survey.process()), second);
  std::string values = survey.folder.read("in/second/cube.img");
  values[100] ^= 1;
  survey.folder.write("in/second/cube.img", values);
  EXPECT_EQ(statuses_of(survey.process()), second);
  EXPECT_EQ(fs::last_write_time(survey.path("maps/first/cube/classes.img")), written);

  Words changed = survey.process();
  for (const char* change : {"budget.tier=1", "tile.lines=32", "products.confidence=true",
                             "calibration.dark_level=5", "sensor.crop=0,0,20,20"}) {
    changed = changed + set({change});
    EXPECT_EQ(statuses_of(changed), all) << change;
  }
  EXPECT_EQ(statuses_of(survey.process()), all);
  EXPECT_FALSE(fs::exists(survey.path("maps/first/cube/confidence.hdr")));
}

void expect_bad_cubes_named(std::size_t ranks) {
  const Survey survey;
  run(survey.process("sound"));
  survey.add("bands", 20, 20, 9);
  for (const char* name : {"cut", "garbled", "zipped"}) survey.add(name, 300, 40);
  fs::resize_file(survey.path("in/cut/cube.img"), 1000);
  survey.folder.write("in/garbled/cube.hdr", "ENVI\nlines = many\n");
  // Its first tiles can be read, so it fails only once the ranks are at work on it.
  const std::string zipped = survey.path("in/zipped/cube.img");
  run({"/usr/bin/env", "gzip", zipped});
  fs::resize_file(zipped + ".gz", fs::file_size(zipped + ".gz") * 2 / 3);

  const Words command = ranks > 1 ? on_ranks(ranks, survey.process()) : survey.process();
  EXPECT_EQ(statuses_of(command, 2), (Statuses{{"bands", "failed"},
                                               {"cut", "failed"},
                                               {"first", "mapped"},
                                               {"garbled", "failed"},
                                               {"second", "mapped"},
                                               {"zipped", "failed"}}));
  EXPECT_TRUE(same_files(survey.path("sound"), survey.path("maps")));

  survey.add("cut", 30, 40);
  Program again(command);
  EXPECT_EQ(again.status(), 2);
  for (const char* phrase : {"could not map bands/cube.hdr, garbled/cube.hdr, zipped/cube.hdr\n",
                             "in/bands/cube.hdr: ", "in/garbled/cube.hdr: ", "cube.img.gz: "}) {
    EXPECT_NE(again.errors().find(phrase), std::string::npos) << again.errors();
  }
  EXPECT_EQ(survey.map("maps/cut/cube").size(), 30U * 40);
}

TEST(ProcessFaults, bad_cubes_are_named_and_the_rest_mapped) {
  expect_bad_cubes_named(1);
}

TEST(ProcessFaults, bad_cubes_are_named_and_the_rest_mapped_on_ranks) {
  SWATHE_NEED_MPI();
  expect_bad_cubes_named(3);
}

TEST(ProcessFaults, folders_that_will_not_do_are_refused) {
  const Survey survey;
  EXPECT_TRUE(exits_refusing(survey.process("in"), {"holds the cubes"}));
  EXPECT_TRUE(exits_refusing(survey.process("."), {"holds the cubes"}));
  EXPECT_TRUE(exits_refusing(survey.process("model"), {"model", "cannot be written"}));
  EXPECT_TRUE(exits_refusing(survey.process() + set({"budget.tier=9"}), {"budget.tier", "0 to"}));

  run(survey.process("in/maps") + kLayers);
  EXPECT_EQ(Program(survey.process("in/maps") + kLayers).number("/ignored"), 2)
      << "only the truths";
  const hal::Descriptor lock(open(survey.path("in/maps/.lock").c_str(), O_WRONLY | O_CLOEXEC));
  ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
  EXPECT_TRUE(exits_refusing(survey.process("in/maps"), {"in use"}));

  fs::remove_all(survey.path("in"));
  EXPECT_TRUE(exits_refusing(survey.process(), {"is not a folder"}));
  fs::create_directory(survey.path("in"));
  EXPECT_TRUE(exits_refusing(survey.process(), {"has no cube"}));
}

TEST(ProcessFaults, a_rank_that_cannot_begin_ends_them_all_with_one_message) {
  SWATHE_NEED_MPI();
  const Survey survey;
  const Words good = survey.process();
  Words bad = good;
  bad[4] = survey.path("absent");
  EXPECT_TRUE(exits_refusing(on_ranks({bad, good, good}), {"absent"}));
  EXPECT_TRUE(exits_refusing(on_ranks({good, bad, good}), {"rank 1", "absent"}));

  Program other_model(on_ranks({good, good + set({"calibration.dark_level=5"})}));
  EXPECT_EQ(other_model.status(), 2);
  EXPECT_NE(other_model.errors().find("not the same on every rank"), std::string::npos);
}

TEST(ProcessFaults, a_killed_rank_ends_the_run_and_the_next_run_finishes) {
  SWATHE_NEED_MPI();
  const Survey survey;
  // Work that would take minutes, and so is still going on at the kill.
  survey.add("long", 1, 40);
  std::string header = survey.folder.read("in/long/cube.hdr");
  survey.folder.write("in/long/cube.hdr",
                      header.replace(header.find("lines = 1"), 9, "lines = 4000000"));
  fs::resize_file(survey.path("in/long/cube.img"), std::uint64_t{4000000} * 40 * 16 * 2);

  Words victim = survey.process();
  victim.front() = hal::sibling_program("swathe");
  victim = Words{"/bin/sh", "-c", R"(echo $$ > "$0" && exec "$@")", survey.path("pid")} + victim;
  Program program(on_ranks({survey.process(), victim}));
  wait_until([&] {
    return fs::exists(survey.path("maps/first/cube/done.json")) &&
           fs::exists(survey.path("maps/long/cube/.draft/classes.img"));
  });
  ASSERT_EQ(kill(std::stoi(survey.folder.read("pid")), SIGKILL), 0);
  EXPECT_NE(program.status(), 0);
  EXPECT_FALSE(fs::exists(survey.path("maps/long/cube/classes.hdr")));

  survey.add("long", 10, 40);
  EXPECT_EQ(statuses_of(survey.process()),
            (Statuses{{"first", "skipped"}, {"long", "mapped"}, {"second", "mapped"}}));
  run(survey.process("undisturbed"));
  EXPECT_TRUE(same_files(survey.path("undisturbed"), survey.path("maps")));
}

}  // namespace
}  // namespace swathe::test
