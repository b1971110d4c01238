#include "tests/programs/rig.hpp"

namespace swathe::test {
namespace {

class BadFlightInput : public testing::Test {
 protected:
  BadFlightInput() { rig.prepare(20); }

  /// Both programs must refuse, and before anything is written.
  void expect_refusal(const Words& phrases, const Words& more = {}) {
    EXPECT_TRUE(exits_refusing(rig.vehicle() + more, phrases));
    EXPECT_TRUE(exits_refusing(rig.sim() + Words{"-c", rig.path("mission.yaml")} + more, phrases));
    EXPECT_FALSE(std::filesystem::exists(rig.path("swathe-storage")));
    EXPECT_TRUE(!std::filesystem::exists(rig.path("out")) ||
                std::filesystem::is_empty(rig.path("out")));
  }

  void cut_in_half(const std::string& name) {
    std::filesystem::resize_file(rig.path(name), std::filesystem::file_size(rig.path(name)) / 2);
  }

  Rig rig;
};

TEST_F(BadFlightInput, a_truncated_damaged_or_missing_cube_is_named) {
  cut_in_half("cube.img");
  expect_refusal({"cube.img", "truncated"});
  rig.folder.write("cube.hdr", "ENVI\nsamples = many\n");
  expect_refusal({"cube.hdr"});
  std::filesystem::remove(rig.path("cube.hdr"));
  expect_refusal({"cube.hdr"});
}

TEST_F(BadFlightInput, a_damaged_truncated_or_missing_model_is_named) {
  std::string bytes = rig.folder.read("model");
  bytes[bytes.size() / 2] ^= 1;
  rig.folder.write("model", bytes);
  expect_refusal({rig.path("model"), "damaged"});
  cut_in_half("model");
  expect_refusal({rig.path("model"), "truncated"});
  std::filesystem::remove(rig.path("model"));
  expect_refusal({rig.path("model")});
}

TEST_F(BadFlightInput, a_model_for_other_bands_is_named) {
  run({"swathe", "scene", "-o", rig.folder.path(), "--lines", "20", "--bands", "17"});
  expect_refusal({rig.path("model"), "cube.hdr", "16", "17"});
}

TEST_F(BadFlightInput, a_wrong_damaged_or_missing_mission_is_named) {
  expect_refusal({"budget.memroy_mib", "budget.memory_mib"}, {"--set", "budget.memroy_mib=9"});
  rig.folder.write("mission.yaml", "sensor: [replay\n");
  expect_refusal({"mission.yaml"});
  std::filesystem::remove(rig.path("mission.yaml"));
  expect_refusal({"mission.yaml"});
}

TEST_F(BadFlightInput, a_budget_too_small_is_told_the_figure_needed) {
  expect_refusal({"budget.memory_mib is 1,", "needs"}, {"--set", "budget.memory_mib=1"});
}

TEST_F(BadFlightInput, an_absent_gpu_is_an_error_and_no_fallback) {
  if (kernels::why_no_cuda().empty()) GTEST_SKIP() << "this machine has a GPU";
  EXPECT_TRUE(exits_refusing(rig.vehicle() + Words{"--set", "compute.backend=cuda"}, {"cuda"}));
}

TEST_F(BadFlightInput, a_flight_needs_a_usable_endpoint_and_storage) {
  EXPECT_TRUE(exits_refusing(rig.vehicle() + Words{"--set", "link.endpoint="}, {"link.endpoint"}));
  EXPECT_TRUE(exits_refusing(rig.vehicle() + Words{"--set", "link.endpoint=tcp://127.0.0.1"},
                             {"link.endpoint", "tcp://127.0.0.1"}));
  EXPECT_TRUE(exits_refusing(rig.vehicle() + Words{"--set", "storage.dir=" + rig.path("model")},
                             {rig.path("model"), "folder"}));
  EXPECT_TRUE(
      exits_refusing({"swathe", "ground", "--listen", "5555", "-o", rig.path("g")}, {"5555"}));
  EXPECT_TRUE(exits_refusing({"swathed"}, {"MISSION"}));
}

}  // namespace
}  // namespace swathe::test
