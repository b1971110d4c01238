#include "firmware/wire/label_codec.hpp"

#include <cmath>
#include <stdexcept>

#include <gtest/gtest.h>

#include "firmware/wire/packet.hpp"
#include "kernels/core/random.hpp"
#include "tests/support/refusal.hpp"

namespace swathe::firmware {
namespace {

using kernels::Label;
using Map = kernels::Matrix<Label>;

/// Slanted fields of 16 classes, in which a share of the pixels has any of `noise_labels` instead.
Map fields(std::size_t lines, std::size_t samples, double noise = 0, std::size_t noise_labels = 17,
           std::uint64_t seed = 1) {
  kernels::Random random(seed);
  Map map(lines, samples);
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t sample = 0; sample < samples; ++sample) {
      const std::size_t field = line / 20 * 7 + (sample + line / 3) / 30;
      map(line, sample) = random.uniform() < noise ? random.below(noise_labels) : field % 16 + 1;
    }
  }
  return map;
}

Map round_trip(const Map& map) {
  return decode_labels(encode_labels(map), map.rows(), map.cols());
}

double bits_per_pixel(const Map& map) {
  return 8.0 * double(encode_labels(map).size()) / double(map.flat().size());
}

TEST(LabelCodec, any_map_comes_back_exactly) {
  kernels::Random random(7);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const std::size_t labels = std::size_t{1} << random.below(17);
    const Map map =
        fields(1 + random.below(40), 1 + random.below(70), random.uniform(), labels, seed);
    ASSERT_EQ(round_trip(map), map) << "seed " << seed;
  }
}

TEST(LabelCodec, a_constant_tile_costs_a_few_bytes) {
  for (const Label label : {kernels::kNoData, Label{5}, Label{65534}, kernels::kUnknown}) {
    const Map map(64, 1024, label);
    EXPECT_EQ(round_trip(map), map);
    EXPECT_LT(encode_labels(map).size(), 80U);
  }
}

TEST(LabelCodec, wide_fields_cost_a_small_part_of_a_bit_per_pixel) {
  EXPECT_LT(bits_per_pixel(fields(64, 1024)), 0.2);
}

TEST(LabelCodec, speckle_costs_little_more_than_its_entropy) {
  // A tenth of the pixels drawn from 17 labels: 0.83 bits each, before the fields themselves.
  EXPECT_LT(bits_per_pixel(fields(64, 1024, 0.1)), 1.3);
  EXPECT_LT(bits_per_pixel(fields(64, 1024, 1)), 1.1 * std::log2(17));
  EXPECT_LT(bits_per_pixel(fields(64, 1024, 1, 65536)), 17);
}

TEST(LabelCodec, unknown_pixels_do_not_make_the_other_labels_longer) {
  Map map = fields(64, 256, 1);
  const std::size_t before = encode_labels(map).size();
  map(3, 3) = kernels::kUnknown;
  EXPECT_LT(encode_labels(map).size(), before + 8);
}

TEST(LabelCodec, the_format_does_not_change) {
  EXPECT_EQ(checksum(encode_labels(fields(64, 145, 0.05))), 1973020547U);
}

TEST(LabelCodec, bytes_that_do_not_fit_the_size_are_refused) {
  const std::string bytes = encode_labels(fields(8, 40, 0.3));
  EXPECT_TRUE(test::refuses([&] { decode_labels(bytes + "x", 8, 40); }, {"do not fit"}));
  EXPECT_TRUE(test::refuses([&] { decode_labels(bytes, 80, 40); }, {"do not fit"}));
  EXPECT_TRUE(test::refuses([&] { decode_labels("", 8, 40); }, {"coding"}));
  EXPECT_TRUE(test::refuses([&] { decode_labels("\x11rest", 8, 40); }, {"coding"}));
  EXPECT_TRUE(test::refuses([&] { decode_labels(bytes, 4096, 4096); }, {"4194304 pixels"}));
}

}  // namespace
}  // namespace swathe::firmware
