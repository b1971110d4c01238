#include "firmware/wire/described.hpp"

#include <cmath>

#include "firmware/wire/message.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

const RasterInfo kGreenness{
    .name = "ndvi", .scale = 0.01, .unit = "1", .ramp = {{-1, {1, 2, 3}}, {1, {4, 5, 6}}}};

TEST(Rasters, floats_come_back_within_half_their_scale_and_no_data_stays) {
  kernels::Random random(1);
  for (const double scale : {0.0, 0.01, 2.0}) {
    kernels::Matrix<float> values(1 + random.below(70), 1 + random.below(40));
    for (float& value : values.flat())
      value = random.below(9) == 0 ? NAN : static_cast<float>(200 * random.uniform() - 100);
    const auto back = decode_floats(encode_floats(values, scale), values.rows(), values.cols());
    for (std::size_t i = 0; i < values.flat().size(); ++i) {
      ASSERT_EQ(std::isnan(back.flat()[i]), std::isnan(values.flat()[i]));
      ASSERT_FALSE(std::abs(back.flat()[i] - values.flat()[i]) > scale / 2);
    }
    EXPECT_TRUE(test::refuses(
        [&] { decode_floats(encode_floats(values, scale), values.rows() + 1, values.cols()); },
        {"do not fit"}));
  }
}

TEST(Rasters, a_tile_describes_itself_and_is_unknown_to_the_released_decoder) {
  const std::string payload = encode_any_message(RasterTile{kGreenness, 64, 2, 3, "values"});
  const auto tile = std::get<RasterTile>(decode_any_message(payload));
  EXPECT_EQ(tile.info, kGreenness);
  EXPECT_EQ(std::tuple(tile.first_line, tile.lines, tile.samples), std::tuple(64U, 2U, 3U));
  EXPECT_TRUE(std::holds_alternative<UnknownMessage>(decode_message(payload)));
}

TEST(Rasters, a_name_that_could_not_be_a_file_of_its_own_is_refused) {
  for (const std::string& name : {std::string(), std::string("../x"), std::string("Ndvi"),
                                  std::string("2nd"), std::string("classes"), std::string(33, 'a')})
    EXPECT_THROW(check_product_name(name), std::invalid_argument) << name;
  RasterInfo info = kGreenness;
  std::swap(info.ramp[0], info.ramp[1]);
  EXPECT_TRUE(test::refuses([&] { check_raster_info(info); }, {"ndvi", "ascend"}));
}

TEST(Detections, keep_their_place_and_properties) {
  const Detection sent{.name = "ships",
                       .line = 7,
                       .score = 0.5,
                       .place = Alert::Place{48, 11},
                       .properties = {{"length_m", 0.0}, {"kind", ""}}};
  const auto back = std::get<Detection>(decode_any_message(encode_any_message(sent)));
  EXPECT_EQ(std::tuple(back.name, back.line, back.place.value().longitude_deg),
            std::tuple("ships", 7U, 11.0));
  EXPECT_EQ(back.properties.at(0).value, sent.properties[0].value);
  EXPECT_EQ(back.properties.at(1).value, sent.properties[1].value);
}

}  // namespace
}  // namespace swathe::firmware
