#include <csignal>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <thread>

#include "firmware/wire/limits.hpp"
#include "kernels/core/random.hpp"
#include "sim/radio.hpp"
#include "tests/programs/rig.hpp"

namespace swathe::test {
namespace {

namespace fs = std::filesystem;

const Words kPinned = set({"tile.lines=4", "budget.tier=0", "compute.threads=1"});

/// Has flown its scene once, undisturbed, into `out`.
struct LinkRig : Rig {
  explicit LinkRig(std::size_t lines) {
    prepare(64, 16);
    run({"swathe", "scene", "-o", folder.path(), "--lines", std::to_string(lines), "--samples",
         "16", "--bands", "16", "--classes", "4"});
    run(sim() + kPinned);
  }

  sim::Radio faulty_radio() const {
    return {{.delay_ms = 3,
             .loss_share = 0.05,
             .repeat_share = 0.05,
             .damage_share = 0.05,
             .outages = {{{0.9, 1}}, 1}},
            {"ipc://" + path("air"), firmware::kMostPacketBytes},
            {"ipc://" + path("radio"), firmware::kMostPacketBytes}};
  }

  Words over(const sim::Radio& radio) const {
    return vehicle() + kPinned +
           set({"link.endpoint=" + radio.endpoint(), "link.resend_after_s=0.1",
                "link.max_packet_bytes=256"});
  }

  void expect_the_undisturbed_map(Program& station) const {
    station.wait_for_log("listening");
    station.signal(SIGTERM);
    EXPECT_EQ(station.text("/gaps"), "[]");
    EXPECT_TRUE(folder.read("ground/classes.img") == folder.read("out/classes.img"));
    EXPECT_EQ(folder.read("ground/classes.hdr"), folder.read("out/classes.hdr"));
    EXPECT_EQ(std::distance(fs::directory_iterator(path("ground/flights")), {}), 1);
  }
};

std::string endpoint_of(Program& station) {
  constexpr std::string_view kBefore = "listening on ";
  station.wait_for_log(kBefore);
  const std::string log = station.errors();
  const std::size_t start = log.find(kBefore) + kBefore.size();
  return log.substr(start, log.find('\n', start) - start);
}

TEST(Link, fifty_kills_of_each_end_over_a_faulty_radio_change_no_byte_of_the_map) {
  const LinkRig rig(4000);
  const sim::Radio radio = rig.faulty_radio();
  // Paced, so that the flight outlasts the kills.
  const Words paced = rig.over(radio) + set({"sensor.line_rate_hz=60", "tile.slots=200"});
  std::optional<Program> station(std::in_place, rig.station("ground"));
  std::optional<Program> vehicle(std::in_place, paced);
  kernels::Random random(50);
  const auto kill_soon = [&](std::optional<Program>& program, const Words& command) {
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(100'000)));
    program->signal(SIGKILL);
    EXPECT_EQ(program->status(), 128 + SIGKILL) << program->errors();
    program.emplace(command);
  };
  for (int round = 0; round < 50; ++round) {
    // Most kills fall in the traffic, and the rest in the start-up.
    if (random.below(4) != 0) vehicle->wait_for_log("the link is up");
    const bool vehicle_first = random.below(2) == 0;
    if (vehicle_first) kill_soon(vehicle, paced);
    kill_soon(station, rig.station("ground"));
    if (!vehicle_first) kill_soon(vehicle, paced);
  }
  vehicle.reset();
  vehicle.emplace(rig.over(radio));
  EXPECT_EQ(vehicle->text("/resumed"), "true");
  std::cout << 4000 - vehicle->number("/lines_in") << " lines were mapped among the kills\n";
  rig.expect_the_undisturbed_map(*station);
}

TEST(Link, a_station_that_first_starts_after_the_flight_gets_the_same_map) {
  const LinkRig rig(400);
  const sim::Radio radio = rig.faulty_radio();
  Program vehicle(rig.over(radio));
  vehicle.wait_for_log("the sensor has ended");
  Program station(rig.station("ground"));
  EXPECT_EQ(vehicle.number("/packets_waiting"), 0);
  rig.expect_the_undisturbed_map(station);
}

TEST(Link, what_the_quota_drops_is_no_data_and_the_ground_is_told) {
  const LinkRig rig(400);
  Program alone(rig.vehicle() + kPinned +
                set({"storage.outbox_mib=0.01", "link.drain_timeout_s=0"}));
  const auto dropped = static_cast<int>(alone.number("/messages_dropped"));
  EXPECT_GT(dropped, 0);
  Program station(rig.station("ground"));
  run(rig.vehicle() + kPinned);
  station.wait_for_log("400 lines complete, " + std::to_string(4 * dropped) + " lost; " +
                       std::to_string(dropped) + " messages dropped");
}

TEST(Link, an_unknown_key_is_refused_and_counted_and_a_known_one_is_served) {
  const LinkRig rig(40);
  for (const char* name : {"station", "kite", "stranger"})
    run({"swathe", "keygen", "-o", rig.path(name)});
  const auto with_key = [&](const std::string& name) {
    return rig.vehicle() + kPinned +
           set({"link.secret_key=" + rig.path(name + ".key"),
                "link.station_key=" + rig.path("station.pub"), "storage.dir=" + rig.path(name)});
  };
  const Words keyed = rig.station("ground") +
                      Words{"--key", rig.path("station.key"), "--allow", rig.path("kite.pub")};
  Program station(keyed);
  Program stranger(with_key("stranger"));
  station.wait_for_log("its key is not allowed");
  run(with_key("kite"));
  rig.expect_the_undisturbed_map(station);
  EXPECT_GE(station.number("/unknown_keys"), 1);

  const Program relenting(keyed + Words{"--allow", rig.path("stranger.pub")});
  EXPECT_EQ(stranger.number("/packets_waiting"), 0);
}

TEST(Link, the_one_way_modes_deliver_the_map_over_a_good_link) {
  const LinkRig rig(100);
  for (const std::string mode : {"pub", "ccsds"}) {
    run(rig.sim("cube.hdr", mode) + kPinned + set({"link.mode=" + mode, "link.rate_bit_s=1e6"}));
    EXPECT_EQ(rig.map(mode), rig.map());
  }
}

TEST(Link, on_a_one_way_link_the_ground_reports_the_gaps) {
  const LinkRig rig(400);
  Program station(
      {"swathe", "ground", "--listen", "udp://127.0.0.1:*", "-o", rig.path("ground"), "--json"});
  const sim::Radio radio({.loss_share = 0.2}, {"udp://127.0.0.1:*", 0}, {endpoint_of(station), 0});
  EXPECT_EQ(Program(rig.over(radio) + set({"link.rate_bit_s=2e5"})).number("/packets_waiting"), 0);
  station.wait_for_log("messages missing");
  station.signal(SIGTERM);
  EXPECT_GE(station.number("/gaps/0/messages"), 1);
}

constexpr const char* kSpacePacketReader = R"(
import io, socket, sys, zlib
import ccsdspy
from ccsdspy import utils

radio = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
radio.bind(("127.0.0.1", 0))
print(f"listening on udp://127.0.0.1:{radio.getsockname()[1]}", file=sys.stderr, flush=True)
stream = b"".join(radio.recv(65536) for _ in range(20))
assert utils.validate(io.BytesIO(stream), [321]) == []
body = ccsdspy.PacketArray(name="body", data_type="uint", bit_length=8, array_shape="expand")
packets = ccsdspy.VariableLength([body]).load(io.BytesIO(stream), include_primary_header=True)
for field, value in {"VERSION_NUMBER": 0, "PACKET_TYPE": 0, "SECONDARY_FLAG": 0, "APID": 321,
                     "SEQUENCE_FLAG": 3}.items():
    assert set(packets["CCSDS_" + field]) == {value}, field
assert list(packets["CCSDS_SEQUENCE_COUNT"]) == list(range(20))
for data in (bytes(list(array)) for array in packets["body"]):
    assert data[0] == 1 and zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
)";

TEST(Link, ccsdspy_reads_the_space_packets) {
  const char* python = std::getenv("SWATHE_PYTHON");
  if (python == nullptr) GTEST_SKIP() << "set SWATHE_PYTHON to a Python that has ccsdspy";
  const LinkRig rig(100);
  Program reader({python, "-c", kSpacePacketReader});
  run(rig.vehicle() + kPinned + set({"link.endpoint=" + endpoint_of(reader), "link.apid=321"}));
  EXPECT_EQ(reader.status(), 0) << reader.errors();
}

}  // namespace
}  // namespace swathe::test
