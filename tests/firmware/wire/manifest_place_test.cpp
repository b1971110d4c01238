#include <gtest/gtest.h>

#include "firmware/wire/message.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

TEST(ManifestPlace, a_place_and_a_part_of_the_line_arrive_whole) {
  Manifest sent{.samples = 4, .bands = 2, .tile_lines = 8};
  sent.geometry = {.field_of_view_deg = 20, .part = {0.25, 0.5}};
  sent.place = hal::Place{{{5, 2, 1, 6, 0.5, -3}}, {"WKT", "UTM, 33", "3, 4"}};
  const auto heard = std::get<Manifest>(decode_message(encode_message(sent)));
  EXPECT_EQ(heard.geometry, sent.geometry);
  EXPECT_EQ(heard.place, sent.place);
}

TEST(ManifestPlace, a_grid_without_area_and_a_part_outside_the_line_are_refused) {
  Manifest manifest{.samples = 4, .bands = 2, .tile_lines = 8};
  manifest.place = hal::Place{{{5, 0, 0, 6, 0, 0}}};
  EXPECT_TRUE(test::refuses([&] { encode_message(manifest); }, {"transform"}));
  manifest.place.reset();
  manifest.geometry.part = {0.5, 1.5};
  EXPECT_TRUE(test::refuses([&] { encode_message(manifest); }, {"part of the line"}));
}

}  // namespace
}  // namespace swathe::firmware
