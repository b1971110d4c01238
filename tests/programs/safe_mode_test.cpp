#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

SWATHE_BACKEND_SUITE(SafeMode);

TEST_P(SafeMode, a_gpu_that_faults_twice_leaves_the_flight_to_the_cpu) {
  const Rig rig(GetParam());
  rig.prepare(800);
  Program station(rig.station("ground"));
  Words vehicle = rig.vehicle() + set({"tile.lines=8"});
  vehicle.front() = "faulty_swathed";
  for (int start = 0; start < 2 && exec().on_gpu(); ++start) {
    Program faulty(vehicle);
    EXPECT_EQ(faulty.status(), 1);
    EXPECT_NE(faulty.errors().find("illegal memory access"), std::string::npos) << faulty.errors();
  }
  Program safe(vehicle);
  EXPECT_EQ(safe.text("/backend"), "cpu");
  if (exec().on_gpu()) {
    EXPECT_EQ(safe.text("/events/0/kind"), "safe_mode");
    EXPECT_EQ(safe.text("/resumed"), "true");
  }
  station.wait_for_log("800 lines complete, 0 lost");
}

}  // namespace
}  // namespace swathe::test
