#include <gtest/gtest.h>

#include "firmware/autopilot/boundary_file.hpp"
#include "tests/support/data.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

Boundary boundary_from(const std::string& name, std::string_view text) {
  const test::TemporaryFolder folder;
  return read_boundary(folder.write(name, text));
}

TEST(Boundary, every_format_gives_the_same_field) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.geojson",
       "\xEF\xBB\xBF"
       R"({"type": "FeatureCollection", "features": [{"geometry": null},
        {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates":
         [[[[8, 47, 400], [8.01, 47, 400], [8.01, 47.01, 400], [8, 47.01, 400], [8, 47, 400]]]]}}]})"},
      {"a.kml", R"(<?xml version="1.0"?><k:kml><!-- <Polygon><coordinates>0,0</coordinates> -->
        <description><![CDATA[<Polygon>]]></description><Point><coordinates>1,1</coordinates></Point>
        <k:Polygon id="1"><outerBoundaryIs><LinearRing><k:coordinates>
          8,47,0 8.01, 47, 0
          8.01,47.01	8,47.01
        </k:coordinates></LinearRing></outerBoundaryIs></k:Polygon></k:kml>)"},
      {"a.plan", R"({"fileType": "Plan",
        "geoFence": {"polygons": [{"polygon": [[40, 0], [50, 0], [50, 20], [40, 20]]}]},
        "mission": {"items": [{"type": "SimpleItem"}, {"type": "ComplexItem",
        "complexItemType": "survey", "polygon": [[47, 8], [47, 8.01], [47.01, 8.01], [47.01, 8]]}]}})"},
      {"a.poly", "#saved by Mission Planner\r\n47 8\r\n47 8.01\r\n47.01 8.01\r\n47.01 8\r\n"},
      {"b.POLY", "47 8\n47 8,01\n47,01 8,01\n47,01 8\n"}};
  for (const auto& [name, text] : files) {
    const Boundary field = boundary_from(name, text);
    EXPECT_EQ(field.distance_m({47.005, 8.005}), 0) << name;
    EXPECT_NEAR(field.distance_m({47.011, 8.005}), 111.17, 0.05) << name;
    EXPECT_NEAR(field.distance_m({47.005, 7.999}), 76.05, 0.05) << name;
  }
}

TEST(Boundary, a_hole_is_outside_and_the_date_line_cuts_nothing) {
  const Boundary field = boundary_from("a.json", R"({"type": "Polygon", "coordinates": [
    [[179.9, -1], [-179.9, -1], [-179.9, 1], [179.9, 1]],
    [[179.99, -0.01], [-179.99, -0.01], [-179.99, 0.01], [179.99, 0.01]]]})");
  EXPECT_EQ(field.distance_m({0.5, -179.95}), 0);
  EXPECT_EQ(field.distance_m({0, 179.95}), 0);
  EXPECT_NEAR(field.distance_m({0, 180}), 1106, 1);
  EXPECT_GT(field.distance_m({0.5, 0}), 1e7);
}

TEST(Boundary, a_file_that_could_mean_another_place_is_refused) {
  const auto refuses = [](const std::string& name, const std::string& text, std::string_view why) {
    return test::refuses([&] { boundary_from(name, text); }, {name, why});
  };
  EXPECT_TRUE(
      refuses("utm.json", R"({"type": "Polygon", "coordinates": [[[5e5, 52e5]]]})", "WGS 84"));
  EXPECT_TRUE(refuses("a.csv", "47,8\n47,9\n48,8\n", "ogr2ogr"));
  EXPECT_TRUE(refuses("a.shp", std::string("\0\0\x27\x0a\0\0\0\0\0", 9), "ogr2ogr"));
  EXPECT_TRUE(
      refuses("line.json", R"({"type": "LineString", "coordinates": [[8, 47]]})", "no polygon"));
  EXPECT_TRUE(refuses("cut.json", R"({"type": "Polygon", "coordinates": [[[8, 47)", "parse error"));
  EXPECT_TRUE(refuses("cut.kml", "<Polygon><coordinates>8,47 9,47 9,48 8,4", "cut short"));
  EXPECT_TRUE(refuses("two.poly", "47 8\n47 9\n", "only 2 corners"));
  EXPECT_TRUE(refuses("nan.poly", "47 8\n47 9\nnan 9\n", "no latitude and longitude"));
  EXPECT_TRUE(refuses("deep.json",
                      R"({"features":)" + std::string(9999, '[') + std::string(9999, ']') + "}",
                      "nested"));
}

}  // namespace
}  // namespace swathe::firmware
