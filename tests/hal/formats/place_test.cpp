#include "hal/line/place.hpp"

#include <gtest/gtest.h>

#include "hal/formats/envi_header.hpp"
#include "hal/formats/envi_writer.hpp"
#include "hal/formats/map_info.hpp"
#include "hal/sensor/replay_sensor.hpp"

namespace swathe::hal {
namespace {

const Place kShearedPlace{{{500000, 2, 1, 4000000, 0.5, -3}},
                          {.projection = "UTM, 33, North, WGS-84"}};

std::string header_text_with(const Georeference& georeference) {
  return format_envi_header({.lines = 3, .format = {4, 1}, .georeference = georeference});
}

TEST(RasterPlace, a_transform_and_its_inverse_cancel) {
  const Point pixel = kShearedPlace.transform.inverse()(kShearedPlace.transform({7, 9}));
  EXPECT_NEAR(pixel.x, 7, 1e-9);
  EXPECT_NEAR(pixel.y, 9, 1e-9);
  EXPECT_FALSE((Affine{{0, 1, 2, 0, 2, 4}}.is_invertible()));
}

TEST(RasterPlace, a_header_holds_a_place_that_map_info_cannot) {
  const std::string text = header_text_with(georeference_of(kShearedPlace));
  EXPECT_EQ(text.find("map info"), std::string::npos);
  EXPECT_EQ(place_of(parse_envi_header(text).header.georeference), kShearedPlace);
}

TEST(RasterPlace, a_transform_copied_to_another_size_is_left_out_with_a_warning) {
  std::string text = header_text_with(georeference_of(kShearedPlace));
  text.replace(text.find("lines = 3"), 9, "lines = 2");
  const CubeFile file = parse_envi_header(text);
  EXPECT_FALSE(place_of(file.header.georeference));
  EXPECT_EQ(file.warnings.size(), 1U);
}

TEST(RasterPlace, a_sensor_gives_no_map_info_that_readers_disagree_about) {
  const Georeference oblong{"UTM, 1, 1, 5, 6, 2, 5, 33, North, WGS-84, rotation=40"};
  const SensorInfo sensor = describe_cube({.lines = 1, .format = {1, 1}, .georeference = oblong});
  EXPECT_EQ(sensor.map_info, "");
  EXPECT_EQ(sensor.place, place_of(oblong));
  const Georeference plain{"UTM,1.0,1.0,5,6,2,2,33,North,WGS-84,rotation=40"};
  EXPECT_EQ(portable(plain).map_info, plain.map_info);
}

TEST(RasterPlace, a_half_turn_is_read_as_its_writer_meant_it_with_a_warning) {
  const Georeference by_gdal{"UTM, 1, 1, 5, 6, 2, 3, rotation=180", "PROJCS[\"a\"]"};
  const Georeference by_envi{"UTM, 1, 1, 5, 6, 2, 3, rotation=180.0", "PROJCS[\"a\"]"};
  EXPECT_EQ(place_of(by_gdal).value().transform, (Affine{{5, 2, 0, 6, 0, 3}}));
  EXPECT_EQ(place_of(by_envi).value().transform, (Affine{{5, -2, 0, 6, 0, 3}}));
  EXPECT_TRUE(map_info_warning(by_gdal) && map_info_warning(by_envi));
}

TEST(RasterPlace, a_crop_of_a_grid_in_seconds_is_in_degrees) {
  const CubeHeader header{
      .lines = 3,
      .format = {4, 1},
      .georeference = {"Geographic Lat/Lon, 1, 1, 3600, 7200, 900, 900, WGS-84, units=Seconds"}};
  EXPECT_EQ(cropped(header, {1, 2, 1, 1}).georeference.map_info,
            "Geographic Lat/Lon, 1, 1, 1.5, 1.75, 0.25, 0.25, WGS-84");
}

TEST(RasterPlace, only_systems_near_wgs_84_are_told_without_gdal) {
  EXPECT_EQ(definition_of({.projection = "UTM, 56, South, WGS-84, units=Meters"}), "EPSG:32756");
  EXPECT_EQ(definition_of({.projection = "UTM, 11, North, North America 1983"}), "EPSG:26911");
  EXPECT_EQ(definition_of({.projection = "Geographic Lat/Lon, WGS-84"}), "EPSG:4326");
  EXPECT_FALSE(common_system({.projection = "UTM, 11, North, North America 1927"}));
  EXPECT_FALSE(common_system({.projection = "UTM, 11, North, WGS-84, units=Feet"}));
  EXPECT_FALSE(common_system({.projection = "UTM, 11, North"}));
  EXPECT_FALSE(common_system({}));
}

}  // namespace
}  // namespace swathe::hal
