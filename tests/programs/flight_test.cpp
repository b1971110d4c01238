#include <csignal>
#include <optional>

#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

const Words kSmallTiles{"--set", "tile.lines=8"};
/// Slow enough that a flight of 400 lines is still going when a test interrupts it. The tier is
/// pinned, or a busy machine would change the map.
const Words kSlow = set({"sensor.line_rate_hz=20", "tile.slots=50", "budget.tier=0"});

/// Has flown its scene once, undisturbed, into `out`.
struct FlownRig : Rig {
  explicit FlownRig(kernels::Backend backend) : Rig(backend) {
    prepare(400);
    run(sim() + kSmallTiles);
  }

  Words flight() const { return vehicle() + kSmallTiles; }

  void wait_for_a_tile() const {
    wait_until([this] {
      std::error_code none_yet;
      const std::filesystem::directory_iterator flight(path("ground/flights"), none_yet);
      return flight != end(flight) && exists(flight->path() / "classes.img");
    });
  }
};

SWATHE_BACKEND_SUITE(Flight);

TEST_P(Flight, the_station_gets_the_same_map_and_a_second_start_is_a_new_flight) {
  const FlownRig rig(GetParam());
  Program station(rig.station("ground"));
  Program first(rig.flight());
  const std::string flight = first.text("/flight");
  station.wait_for_log("400 lines complete");
  EXPECT_EQ(rig.map("ground"), rig.map());

  Program again(rig.flight());
  EXPECT_NE(again.text("/flight"), flight);
  Program second(rig.flight() + Words{"--set", "sensor.crop=0,0,9,40"});
  EXPECT_NE(second.text("/flight"), again.text("/flight"));
  station.signal(SIGTERM);
  EXPECT_EQ(station.number("/bytes_received"), first.number("/downlink_bytes") +
                                                   again.number("/downlink_bytes") +
                                                   second.number("/downlink_bytes"));
  EXPECT_EQ(rig.map("ground").size(), 9U * 40);
  EXPECT_EQ(rig.map("ground/flights/" + flight), rig.map());
}

TEST_P(Flight, a_stopped_or_killed_vehicle_resumes_to_the_same_map) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const FlownRig rig(GetParam());
    Program station(rig.station("ground"));
    Program first(rig.flight() + kSlow);
    rig.wait_for_a_tile();
    first.signal(signal);
    EXPECT_EQ(first.status(), signal == SIGKILL ? 128 + SIGKILL : 0);

    Program second(rig.flight());
    EXPECT_EQ(second.text("/resumed"), "true");
    EXPECT_LT(second.number("/lines_in"), 400);
    if (signal != SIGKILL) {
      EXPECT_EQ(first.number("/lines_processed") + second.number("/lines_processed"), 400);
    }
    station.wait_for_log("400 lines complete, 0 lost");
    EXPECT_EQ(rig.map("ground"), rig.map());
  }
}

TEST_P(Flight, a_killed_station_loses_nothing) {
  const FlownRig rig(GetParam());
  std::optional<Program> station(std::in_place, rig.station("ground"));
  Program vehicle(rig.flight() + kSlow + Words{"--set", "sensor.line_rate_hz=400"});
  rig.wait_for_a_tile();
  station.reset();
  station.emplace(rig.station("ground"));
  EXPECT_EQ(vehicle.number("/packets_waiting"), 0);
  station->wait_for_log("listening");
  station->signal(SIGINT);
  EXPECT_EQ(station->status(), 0);
  EXPECT_EQ(rig.map("ground"), rig.map());
}

TEST_P(Flight, signals_stop_it_cleanly_with_the_link_down_and_the_outbox_intact) {
  const FlownRig rig(GetParam());
  double lines = 0;
  for (const auto& [signal, pace] : {std::pair{SIGINT, kSlow}, {SIGTERM, Words{}}}) {
    Program vehicle(rig.flight() + pace);
    vehicle.wait_for_log(signal == SIGINT ? "begins" : "the sensor has ended");
    vehicle.signal(signal);
    EXPECT_EQ(vehicle.number("/downlink_bytes"), 0);
    EXPECT_GE(vehicle.number("/packets_waiting"), 1);
    lines += vehicle.number("/lines_processed");
  }
  EXPECT_EQ(lines, 400);

  Program station(rig.station("ground"));
  EXPECT_EQ(Program(rig.flight()).number("/lines_in"), 0);
  station.wait_for_log("400 lines complete");
  EXPECT_EQ(rig.map("ground"), rig.map());
}

TEST_P(Flight, the_drain_timeout_ends_the_wait_for_an_absent_station) {
  const FlownRig rig(GetParam());
  Program vehicle(rig.flight() + Words{"--set", "link.drain_timeout_s=0.05"});
  EXPECT_EQ(vehicle.text("/ended"), "true");
  EXPECT_EQ(vehicle.number("/packets_waiting"), 52);
  EXPECT_NE(vehicle.errors().find("52 unacknowledged"), std::string::npos);
}

TEST_P(Flight, the_check_says_go_or_no_go_and_begins_no_flight) {
  const Rig rig(GetParam());
  rig.prepare(64);
  const Words check{"swathed", rig.path("mission.yaml"), "--check"};
  Program go(check);
  EXPECT_EQ(go.status(), 0);
  EXPECT_NE(go.output().find("tile ring"), std::string::npos);
  EXPECT_TRUE(go.output().ends_with(" go\n"));
  EXPECT_EQ(Program(check + Words{"--json"}).text("/go"), "true");

  Program no_go(check + Words{"--set", "budget.memory_mib=1"});
  EXPECT_EQ(no_go.status(), 2);
  EXPECT_TRUE(no_go.output().ends_with(" no-go\n"));
  EXPECT_EQ(Program(rig.vehicle() + Words{"--set", "link.drain_timeout_s=0"}).text("/resumed"),
            "false");
}

}  // namespace
}  // namespace swathe::test
