// Where the station lays a flight's pixels for the live page's geographic view.

#include <cmath>
#include <cstring>
#include <numbers>
#include <random>

#include "firmware/wire/label_codec.hpp"
#include "hal/formats/cube_file.hpp"
#include "hal/formats/envi_place.hpp"
#include "hal/pose/geographic.hpp"
#include "hal/pose/line_of_sight.hpp"
#include "hal/text/text.hpp"
#include "tests/programs/survey_tiles.hpp"

namespace swathe::test {
namespace {

constexpr std::size_t kNumberedSamples = 48;

/// Each pixel's label is its number in the flight, from 1.
firmware::ClassTile numbered_tile(std::uint64_t first_line, std::size_t lines,
                                  const std::vector<std::uint32_t>& lost = {}) {
  kernels::Matrix<kernels::Label> labels(lines, kNumberedSamples);
  std::ranges::generate(labels.flat(),
                        [n = first_line * kNumberedSamples]() mutable { return ++n; });
  for (const std::size_t line : lost)
    std::ranges::fill(labels.flat().subspan(line * kNumberedSamples, kNumberedSamples), 0);
  return {first_line, lines, kNumberedSamples, firmware::encode_labels(labels), lost};
}

/// 0 where there is none.
std::size_t number_under(const Desk& desk, hal::Point degrees) {
  const nlohmann::json pixel =
      fetch_json(desk, 1,
                 "geo/pixel?latitude=" + hal::format_number(degrees.y) +
                     "&longitude=" + hal::format_number(degrees.x))["pixel"];
  if (pixel.is_null()) return 0;
  return pixel["line"].get<std::size_t>() * kNumberedSamples + pixel["sample"].get<std::size_t>() +
         1;
}

/// A square of the map, by the formulas of the "slippy map" tiles.
struct MapSquare {
  MapSquare(hal::Point north_west, double zoom_level, std::size_t cells)
      : zoom(zoom_level),
        side(cells),
        corner{(north_west.x + 180) / 360 * world(),
               (1 - std::asinh(std::tan(north_west.y * hal::kRadians)) / std::numbers::pi) / 2 *
                   world()} {}

  double world() const { return 256 * std::exp2(zoom); }
  hal::Point centre_of(std::size_t cell) const {
    const std::size_t row = cell / side;
    const double y = (corner.y + double(row) + 0.5) / world();
    return {(corner.x + double(cell % side) + 0.5) / world() * 360 - 180,
            std::atan(std::sinh(std::numbers::pi * (1 - 2 * y))) / hal::kRadians};
  }

  template <class Value = kernels::Label>
  std::vector<Value> values(const Desk& desk, const std::string& layer = "classes",
                            std::uint64_t from = 0) const {
    const std::string bytes =
        fetch(desk, 1,
              "geo/window?layer=" + layer + "&zoom=" + hal::format_number(zoom) +
                  "&x=" + hal::format_number(corner.x) + "&y=" + hal::format_number(corner.y) +
                  "&columns=" + std::to_string(side) + "&rows=" + std::to_string(side) +
                  "&from=" + std::to_string(from));
    std::vector<Value> cells(bytes.size() / sizeof(Value));
    std::ranges::copy(bytes, reinterpret_cast<char*>(cells.data()));
    return cells;
  }

  double zoom;
  std::size_t side;
  hal::Point corner;
};

/// Rolls and pitches through half a circle, whose radius is 1.5 times its height.
PoseOfLine banking_turn(hal::Point centre, double height_m) {
  return [=](std::uint64_t line) {
    const double angle = double(line) * std::numbers::pi / 300;
    const auto [north_m, east_m] = hal::metres_per_degree(centre.y);
    return hal::Pose{centre.y + 1.5 * height_m * std::sin(angle) / north_m,
                     std::remainder(centre.x - 1.5 * height_m * std::cos(angle) / east_m, 360),
                     float(height_m + 12),
                     float(0.2 * std::sin(7 * angle)),
                     float(0.02 * std::sin(3 * angle)),
                     float(angle),
                     line >= 200 && line < 215};
  };
}

void expect_agreement_with_geotiff(hal::Point centre, double height_m) {
  Desk desk;
  firmware::Manifest manifest = survey_manifest(kNumberedSamples);
  manifest.geometry = {40, true, {2, -1, 3}, 12};
  manifest.geometry.lever_arm_m = {2, -1, 0.5};
  desk.send({"kite", 1, 0}, manifest);
  const PoseOfLine turn = banking_turn(centre, height_m);
  desk.send({"kite", 1, 1}, with_poses(numbered_tile(0, 100, {30, 31, 32}), turn));
  desk.send({"kite", 1, 2}, with_poses(numbered_tile(100, 200), turn));
  desk.send({"kite", 1, 3}, firmware::FlightEnd{300, 3});
  wait_until([&] { return desk.log().find("complete") != std::string::npos; });
  run({"swathe", "convert", desk.rig.path("ground/classes.tif"), "-o", desk.rig.path("tif.hdr")});
  const hal::CubeHeader header = hal::inspect_cube(desk.rig.path("tif.hdr")).header;
  const std::vector<kernels::Label> cells = load_labels(desk.rig.path("tif.hdr"));

  std::mt19937 random(1);
  std::size_t covered = 0;
  std::size_t unlike = 0;
  for (int i = 0; i < 500; ++i) {
    const std::size_t cell = random() % cells.size();
    const std::size_t row = cell / header.format.samples;
    hal::Point at =
        hal::longitude_latitude(hal::place_of(header.georeference).value(),
                                {double(cell % header.format.samples) + 0.5, double(row) + 0.5})
            .value();
    at.x = centre.x + std::remainder(at.x - centre.x, 360);
    if (cells[cell] != 0) ++covered;
    if (number_under(desk, at) != cells[cell]) ++unlike;
  }
  EXPECT_GT(covered, 150);
  // Only a point within rounding of a pixel's border may differ.
  EXPECT_LE(unlike, 3);
}

TEST(LiveGeometry, a_point_has_the_pixel_that_the_geotiff_has_there) {
  if (!has_gdal()) GTEST_SKIP() << "needs GDAL";
  expect_agreement_with_geotiff({11, 47}, 100);
  expect_agreement_with_geotiff({180, -17}, 100);
  expect_agreement_with_geotiff({9, 47}, 100'000);
}

TEST(LiveGeometry, a_window_shows_the_pixels_under_its_cells_at_any_zoom) {
  Desk desk;
  desk.send({"kite", 1, 0}, survey_manifest(kNumberedSamples));
  desk.send({"kite", 1, 1}, with_poses(numbered_tile(0, 200), banking_turn(in_field(0, 0), 100)));
  wait_for_records(desk, 1, 2);

  const MapSquare fine(in_field(-170, 120), 19.5, 1000);
  const std::vector<kernels::Label> labels = fine.values(desk);
  EXPECT_GT(std::ranges::count_if(labels, std::identity{}), 300'000);
  for (std::size_t cell = 0; cell < labels.size(); cell += 4999)
    EXPECT_EQ(labels[cell], number_under(desk, fine.centre_of(cell))) << cell;

  // A cell of 6.5 m holds some four lines and three samples.
  const MapSquare coarse(in_field(-230, 230), 14, 64);
  const std::vector<kernels::Label> some = coarse.values(desk);
  int covered = 0;
  int unlike = 0;
  for (std::size_t cell = 0; cell < some.size(); cell += 7) {
    const int under = int(number_under(desk, coarse.centre_of(cell))) - 1;
    const int shown = some[cell] - 1;
    const int width = kNumberedSamples;
    covered += int(under >= 0);
    unlike += int((under < 0) != (shown < 0));
    if (under < 0 || shown < 0) continue;
    EXPECT_LE(std::abs(under / width - shown / width), 3) << cell;
    EXPECT_LE(std::abs(under % width - shown % width), 3) << cell;
  }
  EXPECT_GT(covered, 80);
  EXPECT_LE(unlike, 3);
}

TEST(LiveGeometry, tiles_in_any_order_close_the_gaps_and_only_the_change_need_be_fetched) {
  Desk desk;
  const auto gaps = [&] {
    std::string text;
    const nlohmann::json outline = fetch_json(desk, 1, "geo/outline?from=0");
    for (const auto& gap : outline["gaps"])
      text += gap["from"].dump() + "-" + gap["to"].dump() + " ";
    return text;
  };
  desk.send({"kite", 1, 1}, with_poses(numbered_tile(0, 150, {7, 8}), northwards(0)));
  desk.send({"kite", 1, 3}, with_poses(numbered_tile(250, 50), northwards(0)));
  wait_for_records(desk, 1, 2);
  EXPECT_EQ(fetch_json(desk, 1, "geo/outline?from=0")["bounds"], nullptr);
  desk.send({"kite", 1, 0}, survey_manifest(kNumberedSamples));
  wait_for_records(desk, 1, 3);
  EXPECT_EQ(gaps(), "150-250 7-9 ");
  const nlohmann::json outline = fetch_json(desk, 1, "geo/outline?from=0");
  EXPECT_NEAR(outline["gaps"][0]["corners"][0][0], in_field(-20, 149.5).y, 1e-7);
  EXPECT_NEAR(outline["gaps"][0]["corners"][0][1], in_field(-20, 149.5).x, 1e-7);
  EXPECT_NEAR(outline["vehicle"]["at"][0], in_field(0, 299).y, 1e-7);

  const MapSquare square(in_field(-30, 310), 18, 800);
  std::vector<kernels::Label> shown = square.values(desk);
  desk.send({"kite", 1, 2}, with_poses(numbered_tile(150, 100), northwards(0)));
  desk.send({"kite", 1, 4}, depth_tile(150, 100, kNumberedSamples, 2.5F));
  wait_for_records(desk, 1, 5);
  EXPECT_EQ(gaps(), "7-9 ");
  const std::vector<kernels::Label> change = square.values(desk, "classes", 150);
  EXPECT_EQ(std::ranges::count(change, 1), 0);
  std::ranges::transform(change, shown, shown.begin(),
                         [](auto over, auto under) { return over ? over : under; });
  EXPECT_TRUE(shown == square.values(desk));

  const std::vector<float> depths = square.values<float>(desk, "depth");
  EXPECT_TRUE(std::ranges::equal(depths, shown, [](float depth, std::size_t number) {
    const bool has_depth = number > 150 * kNumberedSamples && number <= 250 * kNumberedSamples;
    return has_depth ? depth == 2.5F : std::isnan(depth);
  }));
  EXPECT_TRUE(MapSquare(in_field(500, 0), 18, 256).values(desk).empty());
}

TEST(LiveGeometry, a_flight_without_poses_lies_at_its_place) {
  Desk desk;
  firmware::Manifest manifest = survey_manifest(kNumberedSamples);
  manifest.map_info = "UTM, 1, 1, 500000, 5000000, 30, 30, 33, North, WGS-84, rotation=20";
  desk.send({"kite", 1, 0}, manifest);
  desk.send({"kite", 1, 1}, numbered_tile(0, 300));
  wait_for_records(desk, 1, 2);
  const hal::Point expected =
      hal::longitude_latitude(hal::place_of({manifest.map_info}).value(), {40.5, 200.5}).value();
  const nlohmann::json centres = fetch_json(desk, 1, "geo/centres?pixels=200,40,300,0")["centres"];
  EXPECT_NEAR(centres[0][0], expected.y, 5e-6);
  EXPECT_NEAR(centres[0][1], expected.x, 5e-6);
  EXPECT_EQ(centres[1], nullptr);
  EXPECT_EQ(number_under(desk, expected), 200 * kNumberedSamples + 41);

  if (!has_gdal()) return;
  manifest.map_info = "Lambert Azimuthal Equal Area, 1, 1, -45, 75, 30, 30, WGS-84";
  manifest.coordinate_system =
      R"(PROJCS["Local",GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,)"
      R"(298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],)"
      R"(PROJECTION["Lambert_Azimuthal_Equal_Area"],PARAMETER["latitude_of_center",52],)"
      R"(PARAMETER["longitude_of_center",10],UNIT["metre",1]])";
  desk.send({"kite", 2, 0}, manifest);
  desk.send({"kite", 2, 1}, numbered_tile(0, 10));
  wait_for_records(desk, 2, 2);
  const nlohmann::json origin = fetch_json(desk, 2, "geo/centres?pixels=2,1")["centres"][0];
  EXPECT_NEAR(origin[0], 52, 5e-6);
  EXPECT_NEAR(origin[1], 10, 5e-6);
}

TEST(LiveGeometry, a_request_beyond_the_limits_is_refused) {
  Desk desk;
  desk.send({"kite", 1, 0}, survey_manifest(kNumberedSamples));
  wait_for_records(desk, 1, 1);
  const std::string window = "geo/window?x=0&y=0&from=0&rows=1&";
  EXPECT_EQ(fetch(desk, 1, window + "layer=classes&zoom=1&columns=1"), "");
  for (const std::string& route :
       Words{window + "layer=classes&zoom=nan&columns=1",
             window + "layer=classes&zoom=1&columns=1025", window + "layer=../log&zoom=1&columns=1",
             "geo/outline", "geo/centres?pixels=1", "geo/centres?pixels=1,x",
             "geo/pixel?latitude=90&longitude=0", "geo/other"}) {
    EXPECT_THROW(fetch(desk, 1, route), std::runtime_error) << route;
  }
}

}  // namespace
}  // namespace swathe::test
