#include <algorithm>
#include <csignal>

#include "tests/programs/heated_rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

namespace fs = std::filesystem;

SWATHE_BACKEND_SUITE(Budget);

TEST_P(Budget, tiles_deferred_for_heat_are_caught_up_to_the_same_map) {
  const HeatedRig rig(GetParam());
  Program station(rig.station("ground"));
  Program vehicle(rig.flight());
  rig.wait_for_deferred(10);
  rig.heat(40);
  EXPECT_EQ(vehicle.number("/lines_processed"), 400);
  EXPECT_GE(vehicle.number("/deferred/caught_up"), 10);
  EXPECT_EQ(vehicle.number("/hottest_c"), 95);
  EXPECT_NE(vehicle.text("/events").find(R"("kind":"deferring")"), std::string::npos);
  station.wait_for_log("400 lines complete, 0 lost");
  EXPECT_EQ(rig.map("ground"), rig.map());
  EXPECT_TRUE(rig.deferred().empty());
}

TEST_P(Budget, deferred_tiles_outlive_a_stop_or_a_kill) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const HeatedRig rig(GetParam());
    Program station(rig.station("ground"));
    Program first(rig.flight());
    rig.wait_for_deferred(10);
    first.signal(signal);
    first.status();
    rig.heat(40);
    Program second(rig.flight());
    EXPECT_EQ(second.text("/resumed"), "true");
    if (signal == SIGTERM) {
      EXPECT_GE(first.number("/lines_deferred"), 80);
      EXPECT_EQ(first.number("/lines_processed") + second.number("/lines_processed"), 400);
    }
    station.wait_for_log("400 lines complete, 0 lost");
    EXPECT_EQ(rig.map("ground"), rig.map());
  }
}

TEST_P(Budget, deferred_tiles_that_are_damaged_or_gone_are_counted_as_lost) {
  const HeatedRig rig(GetParam());
  Program station(rig.station("ground"));
  Program first(rig.flight());
  rig.wait_for_deferred(10);
  first.signal(SIGTERM);
  first.status();
  const std::vector<fs::path> files = rig.deferred();
  remove(files[0]);
  resize_file(files[1], 100);
  std::string bytes = rig.folder.read(files[2]);
  ++bytes.back();
  rig.folder.write(files[2], bytes);
  rig.heat(40);
  EXPECT_EQ(Program(rig.flight()).number("/lines_lost"), 24);
  station.wait_for_log("400 lines complete, 24 lost");
  EXPECT_EQ(std::ranges::count(rig.map("ground"), 0), 24 * 40);
}

TEST_P(Budget, without_storage_the_tiles_that_must_wait_are_lost_and_counted) {
  const HeatedRig rig(GetParam());
  Program vehicle(rig.flight() + set({"storage.deferred_mib=0", "link.drain_timeout_s=0"}));
  vehicle.wait_for_log("losing tiles");
  rig.heat(40);
  EXPECT_GT(vehicle.number("/lines_lost"), 0);
  EXPECT_EQ(vehicle.number("/lines_lost") + vehicle.number("/lines_processed"), 400);
  EXPECT_EQ(vehicle.number("/deferred/tiles"), 0);
}

TEST_P(Budget, a_budget_under_idle_power_is_reported_and_every_line_is_mapped) {
  const Rig rig(GetParam());
  rig.prepare(200);
  Program sim(rig.sim() + set({"budget.power_w=0.5", "power.meter=model"}));
  EXPECT_EQ(sim.number("/lines_processed"), 200);
  EXPECT_EQ(sim.text("/energy/source"), "modelled");
  EXPECT_NE(sim.errors().find("idling alone takes"), std::string::npos);
  Program unmetered(rig.sim() + set({"power.meter=none"}));
  EXPECT_EQ(unmetered.text("/energy/source"), "absent");
  EXPECT_EQ(unmetered.text("/energy/joules"), "null");
}

TEST_P(Budget, spent_joules_stop_a_flight_until_it_is_given_more) {
  const Rig rig(GetParam());
  rig.prepare(400);
  const Words flight = rig.vehicle() + set({"power.meter=model", "link.drain_timeout_s=0"});
  Program poor(flight + set({"sensor.line_rate_hz=20", "budget.energy_j=2"}));
  EXPECT_EQ(poor.text("/ended"), "false");
  // It stops short of its joules by a tile's cost, which depends on the machine.
  const double less_than_spent_j = std::max(0.75 * poor.number("/energy/joules"), 0.001);
  Program still_poor(flight + set({"budget.energy_j=" + std::to_string(less_than_spent_j)}));
  EXPECT_EQ(still_poor.number("/lines_processed"), 0);
  EXPECT_EQ(Program(flight).text("/ended"), "true");
}

/// The value that follows `phrase` in a refusal.
std::string advice(Program& program, const std::string& phrase) {
  EXPECT_EQ(program.status(), 2);
  const std::string errors = program.errors();
  const std::size_t place = errors.rfind(phrase);
  if (place == std::string::npos) throw std::runtime_error("no advice in: " + errors);
  return std::to_string(std::stod(errors.substr(place + phrase.size())));
}

TEST_P(Budget, the_check_names_the_limit_that_is_broken) {
  const Rig rig(GetParam());
  rig.prepare(64);
  const Words check = rig.vehicle() + Words{"--check"} + set({"power.meter=model"});
  for (const auto& [assignment, phrase] : {std::pair{"sensor.line_rate_hz=1000000", "lower it to "},
                                           {"budget.latency_ms=0.001", "raise it to "},
                                           {"budget.power_w=1", "idling alone takes "},
                                           {"budget.energy_j=0.001", "raise it to "}}) {
    Program no_go(check + set({assignment, "tile.lines=1"}));
    EXPECT_GT(std::stod(advice(no_go, phrase)), 0);
    EXPECT_NE(no_go.output().find(R"("go": false)"), std::string::npos);
  }
  EXPECT_TRUE(exits_refusing(check + set({"budget.tier=best"}), {"budget.tier", "best", "auto"}));
}

TEST_P(Budget, the_peak_is_within_the_plan_and_the_advised_tiles_fit) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would be measured";
#endif
  const Rig rig(GetParam());
  rig.prepare(128, 1024, 224);
  Program sim(rig.sim() + set({"sensor.line_rate_hz=330"}));
  const double planned_bytes = sim.number("/memory/planned_bytes");
  EXPECT_LE(sim.number("/memory/peak_bytes"), planned_bytes);
  EXPECT_LE(planned_bytes, 1.25 * sim.number("/memory/peak_bytes"));

  const std::string less_mib = std::to_string(static_cast<int>(planned_bytes / (1 << 20)) - 20);
  const Words tight = rig.sim() + set({"sensor.line_rate_hz=330", "budget.memory_mib=" + less_mib});
  Program refused(tight);
  run(tight + set({"tile.lines=" + advice(refused, "lower tile.lines from 64 to ")}));
}

}  // namespace
}  // namespace swathe::test
