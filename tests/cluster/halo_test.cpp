// However a tile reaches the stages, it brings the same halo. The stage and the product are those
// of the manual's outside project.

#include <csignal>

#include "tests/cluster/mpirun.hpp"
#include "tests/programs/heated_rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

const Words kEdges = set({"products.edges=true"});

/// Has flown its cube as one tile, which has no seam.
struct EdgeRig : HeatedRig {
  explicit EdgeRig(kernels::Backend backend) : HeatedRig(backend) {
    run(Words{"extended_swathe", "train", path("cube.hdr"), "--labels", path("truth.hdr"), "-o",
              path("model")} +
        set({"train.embedding=none", "train.samples=256", "train.first_stages=edges",
             "train.edges.radius=3"}));
    seamless = edges_of(vehicle() + set({"tile.lines=400"}), "whole");
  }

  static Words extended(Words command) {
    command.front() = "extended_" + command.front();
    return command + kEdges;
  }

  std::string edges_of(const Words& command, const std::string& out) const {
    Program ground(station(out));
    EXPECT_EQ(Program(extended(command)).number("/lines_lost"), 0);
    return edges_at(ground, out);
  }

  std::string edges_at(Program& ground, const std::string& out) const {
    ground.wait_for_log("400 lines complete, 0 lost");
    std::string edges = folder.read(out + "/edges.img");
    EXPECT_EQ(edges.size(), sizeof(float) * 400 * 40);
    return edges;
  }

  std::string seamless;
};

SWATHE_BACKEND_SUITE(Halo);

TEST_P(Halo, replayed_tiles_of_any_length_leave_no_seam) {
  const EdgeRig rig(GetParam());
  for (const std::string lines : {"2", "7", "64"}) {
    EXPECT_TRUE(rig.edges_of(rig.vehicle() + set({"tile.lines=" + lines}), "by" + lines) ==
                rig.seamless)
        << lines;
  }
}

TEST_P(Halo, live_tiles_leave_no_seam) {
  const EdgeRig rig(GetParam());
  const std::string place = "ipc://" + rig.path("lines");
  Program feed({"swathe", "feed", rig.path("cube.hdr"), "--to", place, "--line-rate-hz", "1000"});
  const Words live = set({"sensor.replay=", "sensor.stream=" + place, "tile.lines=8",
                          "tile.slots=60", "camera.header=" + rig.path("cube.hdr")});
  EXPECT_TRUE(rig.edges_of(rig.vehicle() + live, "live") == rig.seamless);
}

TEST_P(Halo, deferred_tiles_and_a_resumed_flight_leave_no_seam) {
  const EdgeRig rig(GetParam());
  Program ground(rig.station("resumed"));
  Program first(EdgeRig::extended(rig.flight()));
  rig.wait_for_deferred(10);
  first.signal(SIGTERM);
  EXPECT_GE(first.number("/lines_deferred"), 80);
  rig.heat(40);
  Program second(EdgeRig::extended(rig.flight()));
  EXPECT_EQ(second.text("/resumed"), "true");
  EXPECT_GE(second.number("/deferred/caught_up"), 10);
  EXPECT_TRUE(rig.edges_at(ground, "resumed") == rig.seamless);
}

TEST_P(Halo, tiles_on_other_ranks_leave_no_seam) {
  SWATHE_NEED_MPI();
  const EdgeRig rig(GetParam());
  create_directory(rig.folder / "in");
  for (const char* name : {"cube.hdr", "cube.img"}) copy(rig.folder / name, rig.folder / "in");
  run(on_ranks(
      3, EdgeRig::extended({"swathe", "process", rig.path("in"), "-c", rig.path("mission.yaml"),
                            "-o", rig.path("maps"), "--set", "tile.lines=7"})));
  EXPECT_TRUE(rig.folder.read("maps/cube/edges.img") == rig.seamless);
}

TEST(OutsideStage, a_mission_that_does_not_fit_it_is_refused_before_the_flight) {
  const Rig rig;
  rig.prepare(64);
  EXPECT_TRUE(exits_refusing(EdgeRig::extended(rig.vehicle()), {"'edges'", "no earlier stage"}));
  EXPECT_TRUE(exits_refusing(EdgeRig::extended(rig.vehicle()) + set({"train.edges.radius=9"}),
                             {"train.edges.radius", "from 1 to 8"}));
  EXPECT_TRUE(exits_refusing(rig.vehicle() + set({"train.first_stages=edges"}),
                             {"train.first_stages", "smooth"}));
}

}  // namespace
}  // namespace swathe::test
