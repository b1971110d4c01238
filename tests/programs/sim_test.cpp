#include <algorithm>
#include <csignal>
#include <fstream>
#include <functional>
#include <numeric>

#include "hal/formats/cube_file.hpp"
#include "tests/programs/rig.hpp"
#include "tests/support/backends.hpp"

namespace swathe::test {
namespace {

using Map = std::vector<kernels::Label>;

double share_equal(const Map& a, const Map& b) {
  if (a.size() != b.size()) return 0;
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(), std::equal_to()) /
         static_cast<double>(a.size());
}

/// Sets every value of some lines of a rig's cube, 40 samples by 16 bands, to two equal bytes.
void fill_lines(const Rig& rig, std::size_t first, std::size_t count, char byte) {
  constexpr std::size_t kLineBytes = std::size_t{40} * 16 * 2;
  std::string bytes = rig.folder.read("cube.img");
  bytes.replace(first * kLineBytes, count * kLineBytes, count * kLineBytes, byte);
  rig.folder.write("cube.img", bytes);
}

Words on_one_cpu_thread(const Rig& rig, const std::string& cube) {
  return Words{"swathe", "sim", cube, "--model", rig.path("model"), "-o", rig.path("one")} +
         Words{"--backend", "cpu", "--threads", "1"};
}

SWATHE_BACKEND_SUITE(Sim);

TEST_P(Sim, a_generated_scene_arrives_accurate_small_and_accounted_for) {
  const Rig rig(GetParam());
  run({"swathe", "scene", "-o", rig.folder.path(), "--lines", "145", "--samples", "145"});
  run({"swathe", "split", rig.path("truth.hdr"), "--train", rig.path("train.hdr"), "--test",
       rig.path("test.hdr")});
  rig.train("cube.hdr", "train.hdr");
  Program sim(rig.sim());
  EXPECT_EQ(sim.text("/backend"), to_string(GetParam()));
  EXPECT_GE(rig.accuracy("test.hdr"), 0.9);
  EXPECT_LE(sim.number("/downlink_bytes"), 4200);
  EXPECT_GE(sim.number("/packets_sent"), 6) << "a manifest, health, three tiles and the end";
  EXPECT_EQ(sim.number("/lines_in"), 145);
  EXPECT_EQ(sim.number("/lines_processed"), 145);
  EXPECT_EQ(sim.number("/lines_lost"), 0);
  EXPECT_EQ(sim.number("/tiers/0/tiles"), 3);
  EXPECT_NEAR(sim.number("/lines_per_second") * sim.number("/compute_seconds"), 145, 1e-6);
  EXPECT_GT(sim.number("/latency_ms/p50"), 0);
  EXPECT_LE(sim.number("/latency_ms/p50"), sim.number("/latency_ms/p99"));
  EXPECT_LE(sim.number("/latency_ms/p99"), sim.number("/latency_ms/max"));
  EXPECT_GT(sim.number("/memory/planned_bytes"), 0);
  EXPECT_GT(sim.number("/memory/peak_bytes"), 0);
  EXPECT_GT(sim.number("/energy/joules"), 0);
  EXPECT_EQ(sim.text("/events"), "[]");
  EXPECT_NE(rig.folder.read("out/report.json").find("\"lines_in\": 145"), std::string::npos);
  EXPECT_TRUE(rig.folder.read("out/classes.png").starts_with("\x89PNG"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(rig.path("out")), {}), 4);
}

TEST_P(Sim, the_map_is_that_of_one_cpu_thread) {
  const Rig rig(GetParam());
  rig.prepare(200, 150);
  run(rig.sim() + Words{"--threads", "3"});
  run(on_one_cpu_thread(rig, rig.path("cube.hdr")));
  EXPECT_GE(share_equal(rig.map(), rig.map("one")), exec().on_gpu() ? 0.99 : 1);
}

TEST_P(Sim, no_data_lines_a_constant_tile_and_a_tile_of_one_line_come_through) {
  const Rig rig(GetParam());
  rig.prepare(193);
  fill_lines(rig, 10, 5, '\xFF');
  fill_lines(rig, 64, 64, '\x07');
  fill_lines(rig, 128, 64, '\xFF');
  rig.folder.write("cube.hdr", rig.folder.read("cube.hdr") + "data ignore value = 65535\n");
  EXPECT_EQ(Program(rig.sim()).number("/lines_processed"), 193);

  const Map map = rig.map();
  ASSERT_EQ(map.size(), 193U * 40);
  for (std::size_t pixel = 0; pixel < map.size(); ++pixel) {
    const std::size_t line = pixel / 40;
    ASSERT_EQ(map[pixel] == 0, (line >= 10 && line < 15) || line / 64 == 2) << "line " << line;
    ASSERT_TRUE(line / 64 != 1 || map[pixel] == map[std::size_t{64} * 40]) << "line " << line;
  }
}

TEST_P(Sim, a_crop_is_flown_alone_and_keeps_its_place_on_the_earth) {
  const Rig rig(GetParam());
  rig.prepare(100);
  rig.folder.write("cube.hdr", rig.folder.read("cube.hdr") +
                                   "map info = {UTM, 1, 1, 5000, 9000, 2, 2, 16, North, WGS-84}\n");
  run(rig.sim() + Words{"--crop", "20,5,1,1"});
  const hal::CubeHeader header = hal::inspect_cube(rig.path("out/classes.hdr")).header;
  EXPECT_EQ(header.pixels(), 1U);
  EXPECT_EQ(header.classes.size(), 5U);
  EXPECT_EQ(header.georeference.map_info,
            hal::cropped(hal::inspect_cube(rig.path("cube.hdr")).header, {20, 5, 1, 1})
                .georeference.map_info);
}

TEST_P(Sim, exactly_the_lines_lost_to_a_fast_camera_are_no_data) {
  const Rig rig(GetParam());
  rig.prepare(1000);
  Program sim(rig.sim() + Words{"--set", "sensor.line_rate_hz=1000000", "--set", "tile.slots=1"});
  const double lost = sim.number("/lines_lost");
  EXPECT_EQ(sim.number("/lines_processed") + lost, 1000);
  const Map map = rig.map();
  EXPECT_EQ(map.size(), 1000U * 40);
  EXPECT_EQ(static_cast<double>(std::ranges::count(map, 0)), lost * 40);
}

SWATHE_BACKEND_SUITE(SimReference);

TEST_P(SimReference, indian_pines_random_split_scores_90_percent_in_4200_bytes) {
  SWATHE_NEED_DATA();
  const Rig rig(GetParam());
  rig.train(data_path("indian_pines/cube.hdr"), data_path("indian_pines/train_random.hdr"));
  EXPECT_LE(Program(rig.sim(data_path("indian_pines/cube.hdr"))).number("/downlink_bytes"), 4200);
  EXPECT_GE(rig.accuracy(data_path("indian_pines/test_random.hdr")), 0.9);

  run(on_one_cpu_thread(rig, data_path("indian_pines/cube.hdr")));
  EXPECT_GE(share_equal(rig.map(), rig.map("one")), exec().on_gpu() ? 0.99 : 1);
}

TEST_P(SimReference, indian_pines_disjoint_split_scores_80_percent_in_4200_bytes) {
  SWATHE_NEED_DATA();
  const Rig rig(GetParam());
  rig.train(data_path("indian_pines/cube.hdr"), data_path("indian_pines/train_disjoint.hdr"));
  EXPECT_LE(Program(rig.sim(data_path("indian_pines/cube.hdr"))).number("/downlink_bytes"), 4200);
  EXPECT_GE(rig.accuracy(data_path("indian_pines/test_disjoint.hdr")), 0.8);
}

TEST_P(SimReference, salinas_a_scores_98_percent) {
  SWATHE_NEED_DATA();
  const Rig rig(GetParam());
  rig.train(data_path("salinas_a/cube.hdr"), data_path("salinas_a/train_random.hdr"));
  run(rig.sim(data_path("salinas_a/cube.hdr")));
  EXPECT_GE(rig.accuracy(data_path("salinas_a/test_random.hdr")), 0.98);
}

TEST(SimMemory, the_drone_camera_stays_under_256_mib_however_long_it_flies) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would be measured";
#endif
  constexpr double kMebibyte = 1 << 20;
  const Rig rig;
  run({"swathe", "scene", "-o", rig.folder.path(), "--lines", "64", "--samples", "1024", "--bands",
       "224"});
  rig.train("cube.hdr", "truth.hdr");
  const Words paced{"--set", "tile.slots=3"};  // The ring that a real camera gets.
  Program brief(rig.sim() + paced);
  const double brief_bytes = brief.number("/memory/peak_bytes");

  std::string header = rig.folder.read("cube.hdr");
  rig.folder.write("long.hdr", header.replace(header.find("lines = 64"), 10, "lines = 640"));
  std::ofstream data(rig.path("long.img"), std::ios::binary);
  for (int copy = 0; copy < 10; ++copy) data << std::ifstream(rig.path("cube.img")).rdbuf();
  data.close();
  Program lengthy(rig.sim("long.hdr") + paced);
  EXPECT_EQ(lengthy.number("/lines_processed"), 640);

  const double peak_bytes = lengthy.number("/memory/peak_bytes");
  EXPECT_LT(peak_bytes, 256 * kMebibyte);
  EXPECT_LT(peak_bytes, brief_bytes + 4 * kMebibyte);
  EXPECT_LE(peak_bytes, lengthy.number("/memory/planned_bytes"));
  EXPECT_GT(lengthy.peak_resident_bytes(), 0U);
  EXPECT_LT(lengthy.peak_resident_bytes(), 256 * kMebibyte);
  EXPECT_LT(lengthy.peak_resident_bytes(), brief.peak_resident_bytes() + 4 * kMebibyte);
}

TEST(SimSignal, a_stop_keeps_the_finished_tiles_and_leaves_nothing_else) {
  const Rig rig;
  rig.prepare(2000);
  Program sim(rig.sim() + Words{"--set", "sensor.line_rate_hz=20", "--set", "tile.lines=4"});
  wait_until([&] {
    // The folder comes and goes under the iterator.
    std::error_code gone;
    const std::filesystem::directory_iterator work(rig.path("out"), gone);
    if (gone || work == end(work)) return false;
    const std::filesystem::directory_iterator flight(work->path() / "station/flights", gone);
    return !gone && flight != end(flight) && exists(flight->path() / "classes.img", gone);
  });
  sim.signal(SIGINT);
  EXPECT_EQ(sim.text("/ended"), "false");
  EXPECT_GE(rig.map().size(), 4U * 40);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(rig.path("out")), {}), 4);
}

}  // namespace
}  // namespace swathe::test
