// The live page's geographic view, in a browser.

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <numbers>

#include <httplib.h>

#include "hal/formats/envi_writer.hpp"
#include "tests/programs/page_map.hpp"
#include "tests/programs/survey_tiles.hpp"
#include "tests/support/browser.hpp"

namespace swathe::test {
namespace {

/// Whether the canvas that has the tracks and the gaps is red there.
std::string is_gap_at(hal::Point degrees) {
  return on_screen(degrees) + R"(.then(([x, y]) => {
    const canvas = document.querySelector('.leaflet-track-pane canvas');
    const box = canvas.getBoundingClientRect();
    return canvas.getContext('2d').getImageData(x - box.x, y - box.y, 1, 1).data[0] > 200;
  }))";
}

TEST(LiveMap, shows_the_days_flights_growing_in_place_with_gaps_and_findings) {
  SWATHE_NEED_MAP();
  const std::string text = "<img src=x>";
  Desk desk;
  firmware::Manifest earlier = survey_manifest(40);
  earlier.legend = {{"Water", {0, 0, 255}}};
  desk.send({"kite", 7, 0}, earlier);
  desk.send({"kite", 7, 1}, with_poses(plain_tile(0, 120, 40, 1), northwards(-30)));
  Browser page(desk.url());
  desk.send({"kite", 1, 0}, survey_manifest(40));
  desk.send({"kite", 1, 1}, with_poses(plain_tile(0, 20, 40, 1), northwards(0)));
  desk.send({"kite", 1, 3}, with_poses(plain_tile(40, 20, 40, 2), northwards(0)));
  ASSERT_TRUE(page.comes_to(color_on_map(in_field(10, 50)), "0,90,0"));
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(-40, 10)), "0,0,255"));
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(-15, 10)), "200,180,0"));
  EXPECT_EQ(page.evaluate(color_on_map(in_field(10, 30))), "clear");
  EXPECT_TRUE(page.comes_to(is_gap_at(in_field(10, 30)), "true"));
  EXPECT_EQ(page.evaluate("document.querySelectorAll('.vehicle').length"), "1");

  // The late tile closes the gap, and a pause makes none.
  desk.send({"kite", 1, 2}, with_poses(plain_tile(20, 20, 40, 2), northwards(0)));
  desk.send({"kite", 1, 4}, firmware::Event{.line = 60, .kind = "paused"});
  desk.send({"kite", 1, 5}, firmware::Event{.line = 80, .kind = "resumed"});
  desk.send({"kite", 1, 6}, with_poses(plain_tile(80, 20, 40, 1), northwards(0)));
  ASSERT_TRUE(page.comes_to(color_on_map(in_field(10, 90)), "200,180,0"));
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(10, 30)), "0,90,0"));
  EXPECT_TRUE(page.comes_to(is_gap_at(in_field(10, 30)), "false"));
  EXPECT_EQ(page.evaluate(is_gap_at(in_field(10, 70))), "false");

  desk.send({"kite", 1, 7}, firmware::Detection{.name = "targets",
                                                .line = 50,
                                                .sample = 30,
                                                .score = 3,
                                                .properties = {{"target", text}}});
  desk.send({"kite", 1, 8}, depth_tile(0, 20, 40, 2.5F));
  page.press("#layers button:nth-child(2)");
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(10, 10)), "50,25,150"));
  page.press_at(on_screen(in_field(-9.5, 12)));
  EXPECT_TRUE(page.comes_to(text_of("#pixel-values dd:nth-child(n+4)"), "Wheat|2.5 m"));

  page.press_at(on_screen(in_field(10.5, 50)));
  ASSERT_TRUE(page.comes_to(text_of(".leaflet-popup b"), text));
  EXPECT_EQ(page.evaluate(text_of(".leaflet-popup dd:nth-child(2)")), "47.000450, 11.000138");
  EXPECT_EQ(page.evaluate("document.querySelector('.leaflet-popup button').offsetWidth"), "0");

  page.press("#coverage");
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(10, 10)), "20,60,150"));
  EXPECT_TRUE(page.comes_to(color_on_map(in_field(-40, 10)), "90,130,200"));
  EXPECT_EQ(page.evaluate("document.images.length"), "0");
  EXPECT_EQ(page.errors(), "");
}

TEST(LiveMap, says_what_to_install_when_leaflet_is_missing_and_still_shows_the_lines) {
  SWATHE_NEED_BROWSER();
  const TemporaryFolder empty;
  setenv("SWATHE_LEAFLET", empty.path().c_str(), 1);
  Desk desk;
  unsetenv("SWATHE_LEAFLET");
  desk.send({"kite", 1, 0}, survey_manifest(100));
  desk.send({"kite", 1, 1}, with_poses(plain_tile(0, 60, 100, 2), northwards(0)));
  Browser page(desk.url());
  EXPECT_TRUE(page.comes_to(text_of("#map-note") + ".includes('libjs-leaflet')", "true"));
  ASSERT_TRUE(page.comes_to(text_of("#figures div:first-child dd"), "60"));
  page.press("#map");
  EXPECT_TRUE(page.comes_to(text_of("#pixel-values dd:last-child"), "Woods"));
  EXPECT_EQ(page.errors(), "");
}

TEST(LiveMap, lays_a_geotiff_under_the_map_and_refuses_one_without_a_place) {
  SWATHE_NEED_MAP();
  if (!has_gdal()) GTEST_SKIP() << "needs GDAL";
  // A kilometre a side, east of 9 E and north of the equator, with its north-east quarter empty.
  const Rig rig;
  const std::vector<kernels::Label> quarters{1, 0, 2, 2};
  hal::write_envi(
      rig.path("under.hdr"),
      hal::classification_header(2, 2, {{"Red", {{200, 0, 0}}}, {"Blue", {{0, 0, 200}}}},
                                 {"UTM, 1, 1, 500000, 1000, 500, 500, 32, North, WGS-84"}),
      std::as_bytes(std::span(quarters)));
  run({"swathe", "geotiff", rig.path("under.hdr"), "-o", rig.path("under.tif")});

  const Desk desk({"--underlay", rig.path("under.tif")});
  Browser page(desk.url());
  const auto color = [](hal::Point degrees) {
    return on_screen(degrees) + R"(.then(([x, y]) => {
      const image = document.images[0];
      const box = image.getBoundingClientRect();
      const pen = new OffscreenCanvas(1, 1).getContext('2d');
      pen.imageSmoothingEnabled = false;
      pen.drawImage(image, box.x - x, box.y - y, box.width, box.height);
      return pen.getImageData(0, 0, 1, 1).data.join();
    }).catch(String))";
  };
  ASSERT_TRUE(page.comes_to(color({9.0004, 0.0086}), "200,0,0,255"));
  EXPECT_EQ(page.evaluate(color({9.0086, 0.0086})), "0,0,0,0");
  EXPECT_EQ(page.evaluate(color({9.0086, 0.0004})), "0,0,200,255");
  EXPECT_EQ(page.evaluate(color({9.0086, -0.0004})), "0,0,0,0");
  EXPECT_EQ(page.errors(), "");

  const Words station = rig.station("out") + Words{"--http", "*", "--underlay"};
  EXPECT_TRUE(exits_refusing(station + Words{rig.path("under.hdr")}, {"not a GeoTIFF"}));
  EXPECT_TRUE(exits_refusing(station + Words{rig.path("absent.tif")}, {"absent.tif"}));
  EXPECT_TRUE(exits_refusing(rig.station("out") + Words{"--underlay", rig.path("under.tif")},
                             {"needs --http"}));
}

TEST(LiveMap, an_underlay_of_the_whole_world_is_cut_where_the_map_ends) {
  if (!has_gdal()) GTEST_SKIP() << "needs GDAL";
  const Rig rig;
  const std::vector<kernels::Label> world(std::size_t{18} * 36, 1);
  hal::write_envi(rig.path("world.hdr"),
                  hal::classification_header(
                      18, 36, {{"Sea"}}, {"Geographic Lat/Lon, 1, 1, -180, 90, 10, 10, WGS-84"}),
                  std::as_bytes(std::span(world)));
  run({"swathe", "geotiff", rig.path("world.hdr"), "-o", rig.path("world.tif")});
  const Desk desk({"--underlay", rig.path("world.tif")});
  const nlohmann::json bounds = nlohmann::json::parse(httplib::Client("127.0.0.1", desk.port())
                                                          .Get("/flights")
                                                          ->body)["station"]["underlay_bounds"];
  EXPECT_NEAR(bounds[0][0], -85.05, 1e-6);
  EXPECT_NEAR(bounds[1][0], 85.05, 1e-6);
  EXPECT_NEAR(bounds[1][1], 180, 1e-6);
}

/// Strips of 500 m, 30 m apart, at 10 m/s and 330 lines/s.
hal::Pose mowing(std::uint64_t line) {
  constexpr std::uint64_t kStripLines = 16500;
  const std::uint64_t strip = line / kStripLines;
  const double along_m = double(line % kStripLines) / 33;
  const hal::Point at = in_field(30 * double(strip), strip % 2 == 0 ? along_m : 500 - along_m);
  return {at.y, at.x,
          40,   float(0.05 * std::sin(double(line) / 200)),
          0,    float(double(strip % 2) * std::numbers::pi)};
}

TEST(LiveMap, an_hour_at_330_lines_a_second_fits_in_the_browser) {
  SWATHE_NEED_MAP();
  if (std::getenv("SWATHE_SLOW_TESTS") == nullptr) GTEST_SKIP() << "set SWATHE_SLOW_TESTS";
  constexpr std::uint64_t kTiles = 3600 * 330 / 64;
  Desk desk;
  desk.send({"kite", 1, 0}, survey_manifest(256));
  auto send = [&, tile = plain_tile(0, 64, 256, 1)](std::uint64_t index) mutable {
    tile.first_line = 64 * index;
    desk.send({"kite", 1, index + 1}, with_poses(tile, mowing));
  };
  for (std::uint64_t index = 0; index < kTiles; ++index) send(index);

  const auto report_time = [](const char* what, const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::cout << what << ": " << taken.count() << " s\n";
  };
  const auto comes_into_view = [](Browser& page, std::uint64_t line) {
    const hal::Pose pose = mowing(line);
    ASSERT_TRUE(page.comes_to(color_on_map({pose.longitude_deg, pose.latitude_deg}), "200,180,0"));
  };
  report_time("indexing", [&] { fetch(desk, 1, "geo/outline?from=0"); });
  Browser page(desk.url());
  report_time("drawing all of it", [&] {
    for (std::uint64_t line = 8000; line < 64 * kTiles; line += 66000) comes_into_view(page, line);
  });
  report_time("one more tile's outline", [&] {
    send(kTiles);
    fetch(desk, 1, "geo/outline?from=" + std::to_string(64 * kTiles));
  });
  const std::size_t heap_bytes = std::stoull(page.evaluate("performance.memory.usedJSHeapSize"));
  std::cout << "the page's heap: " << (heap_bytes >> 20U) << " MiB\n";
  EXPECT_LT(heap_bytes, std::size_t{128} << 20U);
  EXPECT_EQ(page.errors(), "");
}

}  // namespace
}  // namespace swathe::test
